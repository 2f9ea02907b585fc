/* C++ names as text: what users type, and what the demangler prints. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Walks a name token by token, knowing which brackets are brackets and which spell an operator. */
struct cxx_scanner {
    const char *token; /* a word, an operator's name such as "operator<<", or one other byte */
    size_t length;
    int depth; /* of (), <> and {} around the token; a bracket is outside its own pair */
};

#define CXX_SCANNER(text) ((struct cxx_scanner){.token = (text)})

/* Moves to the next token. Returns false at the end, where `depth` is 0 if brackets balance. */
bool cxx__next(struct cxx_scanner *scanner);

bool cxx__is_word_byte(char byte);

/* The form in which names are compared, owned by the caller: no insignificant spaces, ABI tags,
 * anonymous namespaces or leading "::", and "()" for "(void)". */
char *cxx__normalize(const char *name);

/* How much of a function's name a user may write. */
enum cxx_detail {
    CXX_NAME,
    CXX_PARAMETERS,
    CXX_QUALIFIERS, /* "const" or "&" after the parameters */
    CXX_DETAILS,
};

/* Every normalized way to write one function, without and with its template arguments. */
struct cxx_forms {
    char *text[2][CXX_DETAILS];
};

void cxx__forms(const char *demangled, struct cxx_forms *forms);
void cxx__clear_forms(struct cxx_forms *forms);

/* Where the parameter list opens, or the end of a name that has none. */
const char *cxx__parameters(const char *name);

/* "solve" for "ns::solve<int>(int)", owned by the caller. */
char *cxx__unqualified(const char *name);
