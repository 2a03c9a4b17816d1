// MNIST's digits fill a box of 20 pixels, and have their centre of mass in the middle of 28.
#include "observe/digit/image.h"

#include "observe/digit/pgm.h"
#include "text/text.h"

extern const unsigned char DIGIT_SAMPLES[];
extern const size_t DIGIT_SAMPLES_SIZE;

enum { BOX = 20 };
// Shares of the strongest ink: less is the paper's grain, and less does not widen the box.
static const float GRAIN = 0.15F, STROKE = 0.3F;

typedef struct {
    double top, left, bottom, right;
} Box;

static double least(double a, double b) {
    return a < b ? a : b;
}

static double most(double a, double b) {
    return a > b ? a : b;
}

Tensor digit_sample(Arena *arena, int digit) {
    Tensor strip = {0};
    pgm_read(arena, (Reader){DIGIT_SAMPLES, DIGIT_SAMPLES_SIZE}, &strip);
    return (Tensor){1, 1, DIGIT_SIDE, DIGIT_SIDE, tensor_at(strip, 0, 0, digit * DIGIT_SIDE, 0)};
}

// The median grey of the border, which is mostly paper even where the digit touches it.
static float paper_grey(Tensor image) {
    enum { LEVELS = 1024 };
    size_t counts[LEVELS] = {0}, total = 0;
    for (int row = 0; row < image.rows; row++) {
        bool whole = row == 0 || row == image.rows - 1 || image.columns == 1;
        for (int column = 0; column < image.columns; column += whole ? 1 : image.columns - 1) {
            counts[(int)(*tensor_at(image, 0, 0, row, column) * (LEVELS - 1))]++;
            total++;
        }
    }
    int level = 0;
    for (size_t below = counts[0]; 2 * below < total; below += counts[level])
        level++;
    return (float)level / (LEVELS - 1);
}

// Turns greys into amounts of ink. False where the image is blank.
static bool separate_ink(Tensor image) {
    double darkest = 1, lightest = 0, paper = paper_grey(image);
    for (size_t i = 0; i < tensor_count(image); i++) {
        darkest = least(darkest, image.values[i]);
        lightest = most(lightest, image.values[i]);
    }
    if (darkest >= lightest)
        return false;
    double ink = lightest - paper > paper - darkest ? lightest : darkest;
    for (size_t i = 0; i < tensor_count(image); i++) {
        float amount = (float)((image.values[i] - paper) / (ink - paper));
        image.values[i] = amount < GRAIN ? 0 : amount;
    }
    return true;
}

// The 28x28 frame, in the image's own pixels.
static Box find_frame(Tensor image) {
    Box ink = {image.rows, image.columns, 0, 0};
    double mass = 0, down = 0, across = 0;
    for (int row = 0; row < image.rows; row++) {
        for (int column = 0; column < image.columns; column++) {
            double amount = *tensor_at(image, 0, 0, row, column);
            if (amount < STROKE)
                continue;
            ink = (Box){least(ink.top, row), least(ink.left, column), most(ink.bottom, row + 1),
                        most(ink.right, column + 1)};
            mass += amount;
            down += amount * (row + 0.5);
            across += amount * (column + 0.5);
        }
    }
    double pixel = most(ink.bottom - ink.top, ink.right - ink.left) / BOX;
    double before = (DIGIT_SIDE + 1) / 2.0 * pixel, side = DIGIT_SIDE * pixel;
    double top = down / mass - before, left = across / mass - before;
    return (Box){top, left, top + side, left + side};
}

static double ink_within(Tensor image, Box box) {
    double sum = 0;
    for (int row = (int)most(box.top, 0); row < least(box.bottom, image.rows); row++) {
        double height = least(box.bottom, row + 1) - most(box.top, row);
        for (int column = (int)most(box.left, 0); column < least(box.right, image.columns);
             column++)
            sum += *tensor_at(image, 0, 0, row, column) * height *
                   (least(box.right, column + 1) - most(box.left, column));
    }
    return sum;
}

static Tensor fit(Arena *arena, Tensor image) {
    Tensor fitted = tensor_create(arena, 1, 1, DIGIT_SIDE, DIGIT_SIDE);
    Box frame = find_frame(image);
    double pixel = (frame.right - frame.left) / DIGIT_SIDE, strongest = 0;
    for (int row = 0; row < DIGIT_SIDE; row++) {
        for (int column = 0; column < DIGIT_SIDE; column++) {
            double top = frame.top + row * pixel, left = frame.left + column * pixel;
            double ink = ink_within(image, (Box){top, left, top + pixel, left + pixel});
            *tensor_at(fitted, 0, 0, row, column) = (float)ink;
            strongest = most(strongest, ink);
        }
    }
    // This also brings back a thin line that the shrinking has made faint.
    for (size_t i = 0; strongest > 0 && i < tensor_count(fitted); i++)
        fitted.values[i] /= (float)strongest;
    return fitted;
}

const char *digit_read(const Source *source, const char *path, Tensor *image) {
    Arena *arena = source->arena;
    MappedFile file = source_map(source, path);
    if (file.info.kind != FILE_REGULAR)
        return SAY(arena, MSG_CANNOT_READ, path, file_problem(file.info.kind));
    Tensor whole;
    const char *problem = pgm_read(arena, file.data, &whole);
    if (!problem && !separate_ink(whole))
        problem = text_of(MSG_PGM_BLANK);
    if (problem)
        return SAY(arena, MSG_CANNOT_READ, path, problem);
    *image = fit(arena, whole);
    return NULL;
}
