/* showcase FILE RANKS SUFFIX: saves a made-up profile, in which every name ends with SUFFIX. */
#include "report/showcase.h"

#include "profile/store.h"

int main(int count, char **arguments)
{
    g_autoptr(GError) error = NULL;

    if (count != 4)
        return 2;

    AUTO_PROFILE profile = showcase((int)strtol(arguments[2], NULL, 10), arguments[3]);
    if (profile__save(profile, arguments[1], &error))
        return 0;
    g_printerr("showcase: %s\n", error->message);
    return 1;
}
