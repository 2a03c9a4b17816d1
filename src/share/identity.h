// The names that tell whose machine a report comes from.
#ifndef ONGPU_SHARE_IDENTITY_H
#define ONGPU_SHARE_IDENTITY_H

#include "source/source.h"

#define HIDDEN_USER "<user>"
#define HIDDEN_HOST "<host>"

typedef struct {
    const char *text;
    const char *stand_in;
    bool whole_folder; // too short or too plain to be told from part of another name
} PrivateName;

typedef struct {
    LIST(PrivateName) names; // the longest first
    Strings homes;           // home folders, whose last part is hidden whatever it is
} Identity;

// Adds the users and the host names that these files and variables tell of.
void identity_survey(const Source *source, Strings variables, Identity *identity);
// A word that any machine's paths may hold, such as "cuda" or "root", tells nothing and is left
// out.
void identity_add(Arena *arena, Identity *identity, const char *name, const char *stand_in);

#endif
