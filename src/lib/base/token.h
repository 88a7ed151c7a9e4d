/* Names that nobody can guess, and that hosts can make without asking each other. */
#ifndef EROS_BASE_TOKEN_H
#define EROS_BASE_TOKEN_H

#define TOKEN_SIZE 17

/* Sixteen random hexadecimal digits. */
void token_create(char token[TOKEN_SIZE]);

#endif
