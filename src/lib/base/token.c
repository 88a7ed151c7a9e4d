#include "lib/base/token.h"

#include <stdlib.h>

#include "lib/base/text.h"

void token_create(char token[TOKEN_SIZE])
{
    text_put(token, TOKEN_SIZE, "%08x%08x", arc4random(), arc4random());
}
