/* Stands in front of NumPy's arithmetic and indexing, and lets operands.py replace the operands.
 *
 * A stand-in written in Python would make each operation on a scalar several times slower, in libraries too. These
 * call Python only for operands whose result may have changed, in a file that is not known to be exempt.
 * Python's headers may not be installed, so the little that is needed of its stable ABI is declared here. */

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/types.h>

typedef struct Object {
    ssize_t references;
    struct Object *type;
} Object;

typedef struct {
    Object head;
    char *data;
    int dimensions;
} Array;

extern Object PyLong_Type, PyFloat_Type, PyComplex_Type, PyList_Type, _Py_NoneStruct;
Object *PyEval_GetGlobals(void), *PyDict_GetItem(Object *, Object *), *PyTuple_GetItem(Object *, ssize_t);
Object *PyObject_CallFunctionObjArgs(Object *, ...), *PyObject_RichCompare(Object *, Object *, int);
Object *PyNumber_Power(Object *, Object *, Object *);
ssize_t PyTuple_Size(Object *);
long PyLong_AsLongAndOverflow(Object *, int *);
double PyFloat_AsDouble(Object *);
extern Object *PyExc_OverflowError;
int PyErr_ExceptionMatches(Object *);
void Py_DecRef(Object *), PyErr_Clear(void);

typedef Object *Binary(Object *, Object *);
typedef Object *Power(Object *, Object *, Object *);
typedef Object *Compare(Object *, Object *, int);
typedef int Assign(Object *, Object *, Object *);
typedef Object *Vectorcall(Object *, Object *const *, size_t, Object *);

#define NONE (&_Py_NoneStruct)

/* operands.py sets all that is not static. */
Object *file_key, *array_type, *double_type;

typedef struct {
    Object *function, *exempt_files;
} Judge;

Judge promotion, direct_promotion, indexing, assignment, division;

static bool is_exempt(const Judge *judge) {
    Object *globals = PyEval_GetGlobals();
    if (!globals) return true;
    Object *file = PyDict_GetItem(globals, file_key);
    return file && PyDict_GetItem(judge->exempt_files, file);
}

/* Gives None, or two operands to use in place of these, or NULL for an error. */
static Object *ask(const Judge *judge, Object *ufunc, Object *a, Object *b, Object *keywords) {
    return PyObject_CallFunctionObjArgs(judge->function, ufunc, a, b, keywords ? keywords : NONE, NULL);
}

/* Returns `changed`, in terms of new values of a and b, if the judge gives any. */
#define RETURN_IF_REPLACED(judge, ufunc, keywords, failure, changed) \
    if (!is_exempt(&judge)) {                                        \
        Object *answer = ask(&judge, ufunc, a, b, keywords);         \
        if (!answer) return failure;                                 \
        if (answer != NONE) {                                        \
            a = PyTuple_GetItem(answer, 0);                          \
            b = PyTuple_GetItem(answer, 1);                          \
            __typeof__(changed) result = changed;                    \
            Py_DecRef(answer);                                       \
            return result;                                           \
        }                                                            \
        Py_DecRef(answer);                                           \
    }

/* Ufuncs. The operators of arrays call them too. */

Vectorcall *ufunc_original;

static bool has_dimensions(Object *x) { return x->type == array_type && ((Array *)x)->dimensions; }

/* Whether it is a Python number that fits the smallest types of its kind. */
static bool is_small(Object *x) {
    if (x->type == &PyFloat_Type) return fabs(PyFloat_AsDouble(x)) < 65000;
    int overflow;
    return x->type == &PyLong_Type && (unsigned long)PyLong_AsLongAndOverflow(x, &overflow) < 128;
}

static bool is_as_before(Object *a, Object *b) {
    if (has_dimensions(a)) return has_dimensions(b) || is_small(b);
    return a->type == double_type && (b->type == double_type || is_small(b));
}

/* Up to 3.13 the interpreter lends a part of its own stack, which is on the heap. Compiled code has its arguments on the
 * C stack, or in a tuple, which lends no word before them. Only keywords may have been unpacked to the heap. */
static bool is_from_interpreter(Object *const *arguments, bool lends_word, Object *keywords) {
    return lends_word && !keywords && (size_t)arguments - (size_t)__builtin_frame_address(0) > 1 << 16;
}

Object *ufunc_hook(Object *ufunc, Object *const *arguments, size_t flagged_count, Object *keywords) {
    /* The top bit lends the word before the arguments, which a copy does not have. */
    size_t count = flagged_count << 1 >> 1, total = count + (keywords ? PyTuple_Size(keywords) : 0);
    Object *copy[16];
    if (count < 2 || total > sizeof copy / sizeof *copy) return ufunc_original(ufunc, arguments, count, keywords);
    Object *a = arguments[0], *b = arguments[1];
    if (!is_as_before(a, b) && !is_as_before(b, a)) {
        memcpy(copy, arguments, total * sizeof *copy);
        Judge *judge = is_from_interpreter(arguments, count != flagged_count, keywords) ? &direct_promotion : &promotion;
        RETURN_IF_REPLACED(*judge, ufunc, keywords, NULL,
                           (copy[0] = a, copy[1] = b, ufunc_original(ufunc, copy, count, keywords)))
    }
    return ufunc_original(ufunc, arguments, flagged_count, keywords);
}

/* Scalars, which do their own arithmetic. Python tells two types' operators apart by address, so each has its own. */

enum { LONG_TYPES = 2, INTEGER_TYPES = 10, TYPES = 13, OPERATORS = 14 };

typedef struct {
    void *original;
    Object *ufunc;
} Operator;

Operator operators[TYPES][OPERATORS];

static bool was_wider(int type, Object *x) {
    if (x->type == &PyFloat_Type || x->type == &PyComplex_Type) return type >= INTEGER_TYPES;
    if (x->type != &PyLong_Type) return false;
    int overflow;
    PyLong_AsLongAndOverflow(x, &overflow);
    return type >= LONG_TYPES || overflow;
}

static __attribute__((noinline)) Object *binary(Object *a, Object *b, int type, Operator *op, Binary *again) {
    if (was_wider(type, a) || was_wider(type, b)) RETURN_IF_REPLACED(promotion, op->ufunc, NULL, NULL, again(a, b))
    return ((Binary *)op->original)(a, b);
}

static __attribute__((noinline)) Object *power(Object *a, Object *b, Object *modulus, int type, Operator *op) {
    if (was_wider(type, a) || was_wider(type, b))
        RETURN_IF_REPLACED(promotion, op->ufunc, NULL, NULL, PyNumber_Power(a, b, modulus))
    return ((Power *)op->original)(a, b, modulus);
}

static __attribute__((noinline)) Object *compare(Object *a, Object *b, int how, int type, Operator *op) {
    if (type >= INTEGER_TYPES && was_wider(type, b))
        RETURN_IF_REPLACED(promotion, op->ufunc, NULL, NULL, PyObject_RichCompare(a, b, how))
    return ((Compare *)op->original)(a, b, how);
}

/* Types and operators are in the order that operands.py has. */
#define EACH_TYPE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12)
#define EACH_BINARY(X, type)                                                                                   \
    X(type, 0, Add) X(type, 1, Subtract) X(type, 2, Multiply) X(type, 3, Remainder) X(type, 4, Divmod)         \
    X(type, 5, Lshift) X(type, 6, Rshift) X(type, 7, And) X(type, 8, Xor) X(type, 9, Or)                       \
    X(type, 10, FloorDivide) X(type, 11, TrueDivide)

#define DEFINE_BINARY(type, index, Name)                                     \
    Binary PyNumber_##Name;                                                  \
    static Object *Name##type(Object *a, Object *b) {                        \
        return binary(a, b, type, &operators[type][index], PyNumber_##Name); \
    }
#define DEFINE_HOOKS(type)                                              \
    EACH_BINARY(DEFINE_BINARY, type)                                    \
    static Object *Power##type(Object *a, Object *b, Object *modulus) { \
        return power(a, b, modulus, type, &operators[type][12]);        \
    }                                                                   \
    static Object *Compare##type(Object *a, Object *b, int how) {       \
        return compare(a, b, how, type, &operators[type][13]);          \
    }
EACH_TYPE(DEFINE_HOOKS)

#define NAME_BINARY(type, index, Name) Name##type,
#define NAME_HOOKS(type) {EACH_BINARY(NAME_BINARY, type) Power##type, Compare##type},
void *scalar_hooks[TYPES][OPERATORS] = {EACH_TYPE(NAME_HOOKS)};

/* The operator / of the four integers of 8 and 16 bits. Their ufunc has not changed. */

Object *divide_ufunc;
Binary *divide_originals[4];

#define DEFINE_DIVIDE(type)                                                               \
    static Object *divide##type(Object *a, Object *b) {                                   \
        RETURN_IF_REPLACED(division, divide_ufunc, NULL, NULL, PyNumber_TrueDivide(a, b)) \
        return divide_originals[type](a, b);                                              \
    }
DEFINE_DIVIDE(0) DEFINE_DIVIDE(1) DEFINE_DIVIDE(2) DEFINE_DIVIDE(3)

Binary *divide_hooks[] = {divide0, divide1, divide2, divide3};

/* Indexing. */

Binary *get_original;
Assign *set_original;

Object *get_hook(Object *a, Object *b) {
    if (b->type == &PyList_Type) RETURN_IF_REPLACED(indexing, NONE, NULL, NULL, get_original(a, b))
    return get_original(a, b);
}

static int set_again(Object *a, Object *index, Object *b) {
    PyErr_Clear();
    RETURN_IF_REPLACED(assignment, NONE, NULL, -1, set_original(a, index, b))
    return set_original(a, index, b);
}

int set_hook(Object *a, Object *b, Object *value) {
    if (b->type == &PyList_Type) RETURN_IF_REPLACED(indexing, NONE, NULL, -1, set_original(a, b, value))
    int status = set_original(a, b, value);
    bool overflows = status && value && assignment.function && PyErr_ExceptionMatches(PyExc_OverflowError);
    return overflows ? set_again(a, b, value) : status;
}
