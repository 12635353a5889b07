/* What a call returns when it has no answer. All are negative. */
enum {
    `{NAME}_TIMED_OUT = -1,      /* The engine took longer than the command can. */
    `{NAME}_FAULT = -2,          /* A word was lost, or the reply has the wrong length. */
    `{NAME}_REFUSED = -3,        /* The engine refused the command. */
    `{NAME}_WRONG_CONTENTS = -4, /* It holds nothing, or another kind or size of thing. */
    `{NAME}_BAD_INPUT = -5,      /* Not finite, out of range, or with nothing known. */
    `{NAME}_TOO_LARGE = -6,      /* The prediction does not fit an int32_t. */
    `{NAME}_UNKNOWN = -7         /* No prototype is within the classifier's max_distance. */
};

enum {
    `{NAME}_HOLDS_BITS,
    `{NAME}_HOLDS_LEVELS,
    `{NAME}_HOLDS_PROTOTYPES,
    `{NAME}_HOLDS_CLASSIFIER,
    `{NAME}_HOLDS_REGRESSOR
};

/* Takes a feature's whole-number measurements from low to high to their codes, along a straight
   line. The exceptions are the few at which that would round another way than Python does. */
typedef struct {
    uint64_t gain, offset;
    int32_t low, high;
    uint32_t fine_gain, first_exception;
} `{name}_line_t;
typedef struct {
    size_t feature;
    int32_t measurement, code;
} `{name}_exception_t;

/* Takes a regressor's sum to whole + (sum * gain + fraction) / 2**shift. */
typedef struct {
    int64_t whole, fraction;
    int32_t gain, shift;
} `{name}_target_t;

#ifdef `{NAME}_NO_FLOAT
#define `{NAME}_UNLESS_NO_FLOAT(table) NULL
#else
#define `{NAME}_UNLESS_NO_FLOAT(table) table
#endif

/* A saved memory or network: the commands that load it, and what the calls must know about it. */
typedef struct {
    int kind;
    size_t inputs;  /* Features, or the states of a pattern. */
    size_t outputs; /* Of the last layer. */
    size_t count;   /* Patterns or classes. */
    const char *const *names, *const *feature_names;
    uint32_t limit, gain, literal; /* For recall. */
    const `{name}_line_t *lines;
    const `{name}_exception_t *exceptions;
    `{name}_target_t target;
    int rejects; /* Whether there is a max_distance. */
    /* The centre and the spread of each feature, and then the target's or the max_distance. Each
       is a double, and there are none under `{NAME}_NO_FLOAT. */
    const void *reals;
    const uint32_t *commands; /* Each after its length. A length of 0 ends them. */
} `{name}_contents_t;
