/* What the agent, eros-desk and `eros notify` agree on. */
#ifndef EROS_CONFIG_DESK_H
#define EROS_CONFIG_DESK_H

/* Each packet that the agent sends to eros-desk is the title of a notification. */
#define DESK_TITLE_SIZE 256

/* Below a user's home. While the file exists, that user gets no notifications. */
#define DESK_SETTINGS_FOLDER ".config/eros"
#define DESK_NO_NOTIFICATIONS DESK_SETTINGS_FOLDER "/no-notifications"

#endif
