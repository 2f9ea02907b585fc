/* Text from users and processes, made safe to show. */
#pragma once

/* Returns a copy, owned by the caller, that is valid UTF-8 and cannot steer a terminal: control
 * and formatting characters and invalid bytes become \xNN. */
char *text__printable(const char *text);
