/* What the runner tells the judge about a vendor's cards: for each a line of CARD_LINE and then a
 * tab before each field; or a line of CARD_FAILURE and the reason why there are none. */
#pragma once

#define CARD_LINE "kjudge-card"
#define CARD_FAILURE "kjudge-no-card\t"
/* In the reason, after the vendor's name, on a host that has nothing of that vendor's. */
#define CARD_NO_DRIVER " driver is installed"

/*   model         what makes two cards comparable
 *   architecture  as the vendor's compiler names it
 *   identity      the same for one card whatever *_VISIBLE_DEVICES says, and fit for a file name
 *   selector      the value of *_VISIBLE_DEVICES that shows this card alone
 *   nodes         its own files in /dev, space-separated
 *   driver        the path of the vendor's library, as it was loaded
 *   version       the newest CUDA that NVIDIA's driver runs, such as 12.4; else empty */
#define CARD_FIELDS(X)                                                                             \
    X(model) X(architecture) X(identity) X(selector) X(nodes) X(driver) X(version)

/* Gives a runner the identity of the card that it must find. */
#define CARD_VARIABLE "KJUDGE_CARD"

enum { CARD_FIELD_BYTES = 512 };

typedef struct {
#define X(field) char field[CARD_FIELD_BYTES];
    CARD_FIELDS(X)
#undef X
} card_facts;
