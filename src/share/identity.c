#include "share/identity.h"

#include "base/quote.h"
#include "base/variables.h"
#include "base/version.h"
#include "recipes/recipes.h"
#include "source/settings.h"

#include <string.h>

enum { SHORTEST_DISTINCT = 3, FIRST_PERSON_UID = 1000, MOST_ACCOUNTS = 2000 };

static const char USER_VARIABLES[] =
    "USER LOGNAME USERNAME SUDO_USER SLURM_JOB_USER JUPYTERHUB_USER";
static const char HOME_VARIABLES[] = "HOME USERPROFILE";
static const char HOST_VARIABLES[] = "HOSTNAME HOST COMPUTERNAME USERDOMAIN USERDNSDOMAIN "
                                     "SLURMD_NODENAME SLURM_SUBMIT_HOST SLURM_CLUSTER_NAME";
static const char HOST_FILES[] = "/proc/sys/kernel/hostname /etc/hostname";
static const char ORDINARY_WORDS[] =
    " aarch64 admin administrator amd64 anaconda app apps arm64 aws azure base bin build cache "
    "capi centos compat conda cublas cuda cudnn cufft curand cusolver cusparse cutensor data "
    "debian default desktop dev dist docker driver env envs etc fedora files gcp generic gnu gpu "
    "home host include jetson lib lib64 libs linux local localdomain localhost mamba microsoft "
    "miniconda miniforge mnt nccl nobody none nvcc nvidia nvrtc ongpu opt packages pip proc "
    "program public python python3 root run runtime scratch server share shared site srv "
    "standard stubs sys system targets tegra tmp toolkit ubuntu user users usr var venv windows "
    "work workspace wsl wsl2 x64 x86 ";

void identity_add(Arena *arena, Identity *identity, const char *name, const char *stand_in) {
    if (str_empty(name) || name[strspn(name, ". ")] == '\0')
        return;
    // Names are matched against text in the form that JSON has it.
    name = str_lower(arena, quote_invalid_utf8(arena, name));
    if (str_contains(ORDINARY_WORDS, str_format(arena, " %s ", name)) ||
        strings_contain(recipes_names(arena).packages, name))
        return;
    EACH (known, identity->names) {
        if (str_equal(known->text, name))
            return;
    }
    size_t length = strlen(name), at = identity->names.count;
    PrivateName added = {name, stand_in,
                         length < SHORTEST_DISTINCT || !name[strspn(name, "0123456789")]};
    PUSH(arena, identity->names, added);
    for (; at && strlen(identity->names.items[at - 1].text) < length; at--)
        identity->names.items[at] = identity->names.items[at - 1];
    identity->names.items[at] = added;
}

// A domain's account is "CORP\name" or "name@corp.example".
static void add_user(Arena *arena, Identity *identity, const char *account) {
    Strings parts = str_words(arena, account, "\\@");
    EACH (part, parts)
        identity_add(arena, identity, *part, HIDDEN_USER);
}

static void add_host(Arena *arena, Identity *identity, const char *name) {
    identity_add(arena, identity, name, HIDDEN_HOST);
    if (!str_contains(name, ".") || !name[strspn(name, "0123456789.")])
        return;
    identity_add(arena, identity, str_until(arena, name, "."), HIDDEN_HOST);
    if (str_contains(str_after(name, "."), "."))
        identity_add(arena, identity, str_after(name, "."), HIDDEN_HOST);
}

static void add_home(Arena *arena, Identity *identity, const char *home, Strings accounts) {
    Strings parts = str_words(arena, home, "/\\");
    if (parts.count < 2) // as /root is
        return;
    const char *last = parts.items[parts.count - 1];
    add_user(arena, identity, last);
    if (strings_contain(accounts, last) && str_ends(home, last))
        strings_add(arena, &identity->homes, quote_invalid_utf8(arena, home));
}

// An environment may lie in a colleague's folder.
static void add_accounts(const Source *source, Identity *identity) {
    Strings lines = str_words(source->arena, source_read_text(source, "/etc/passwd"), "\n");
    for (size_t i = 0; i < lines.count && i < MOST_ACCOUNTS; i++) {
        Strings fields = str_split(source->arena, lines.items[i], ":");
        if (fields.count > 2 && version_parse(fields.items[2]).part[0] >= FIRST_PERSON_UID)
            add_user(source->arena, identity, fields.items[0]);
    }
}

static Strings values_of(Arena *arena, Strings variables, const char *listed) {
    Strings names = str_words(arena, listed, " "), values = {0};
    EACH (name, names)
        strings_add(arena, &values, variable_nonempty(variables, *name));
    return values;
}

void identity_survey(const Source *source, Strings variables, Identity *identity) {
    Arena *arena = source->arena;
    Strings users = values_of(arena, variables, USER_VARIABLES);
    EACH (user, users)
        add_user(arena, identity, *user);
    Strings homes = values_of(arena, variables, HOME_VARIABLES);
    EACH (home, homes)
        add_home(arena, identity, *home, users);
    add_accounts(source, identity);

    Strings hosts = values_of(arena, variables, HOST_VARIABLES);
    Strings files = str_words(arena, HOST_FILES, " ");
    EACH (file, files)
        strings_add(arena, &hosts, first_line_of(source, *file));
    EACH (host, hosts)
        add_host(arena, identity, *host);
}
