#include "cli/output/chart.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/output/colour.h"
#include "common/memory.h"
#include "common/text.h"
#include "scoring/statistics.h"

enum { ROWS = 9, COLUMNS = 48, BINS = 32, BAR_WIDTH = 12 };

/* The common logarithms of FLOP/byte and of GFLOP/s. */
typedef struct {
    double x, y;
} point;

typedef struct {
    point low, high;
    char cells[ROWS][COLUMNS + 1]; /* from the bottom up */
} canvas;

/* The nearest of `count` places from 0 to 1. */
static int place(double share, int count)
{
    return (int)lround(fmin(fmax(share, 0), 1) * (count - 1));
}

static point point_of(const cJSON *entry, const char *time_key)
{
    double flops = json_get_number(entry, "flops");
    return (point){log10(flops / json_get_number(entry, "bytes")),
                   log10(flops / json_get_number(entry, time_key) / 1e3)};
}

static bool is_drawable(point at)
{
    return isfinite(at.x) && isfinite(at.y);
}

static void make_room(canvas *self, point at)
{
    if (!is_drawable(at))
        return;
    self->low = (point){fmin(self->low.x, at.x - 0.3), fmin(self->low.y, at.y)};
    self->high = (point){fmax(self->high.x, at.x + 0.3), fmax(self->high.y, at.y)};
}

static char *cell_at(canvas *self, point at)
{
    int row = place((at.y - self->low.y) / (self->high.y - self->low.y), ROWS);
    return &self->cells[row][place((at.x - self->low.x) / (self->high.x - self->low.x), COLUMNS)];
}

static void draw_roof(canvas *self, point ridge)
{
    for (int column = 0; column < COLUMNS; column++) {
        double x = self->low.x + (self->high.x - self->low.x) * column / (COLUMNS - 1);
        point at = {x, ridge.y + fmin(x - ridge.x, 0)};
        if (at.y >= self->low.y)
            *cell_at(self, at) = x < ridge.x ? '.' : '-';
    }
}

static void print_canvas(const canvas *self, const char *const legend[ROWS])
{
    for (int row = ROWS - 1; row >= 0; row--) {
        if (row == 0 || row == ROWS - 1)
            printf("  %8.*f |", row || self->low.y >= 1 ? 0 : 2,
                   pow(10, row ? self->high.y : self->low.y));
        else
            printf("  %8s |", row == ROWS - 2 ? "GFLOP/s" : "");
        const char *cells = self->cells[row], *words = legend[ROWS - 1 - row];
        int width = COLUMNS;
        while (!words && width > 0 && cells[width - 1] == ' ')
            width--;
        for (int i = 0; i < width; i++) {
            if (cells[i] == 'K')
                printf("%sK%s", terminal_colour(STYLE_GOOD), terminal_colour(STYLE_PLAIN));
            else
                putchar(cells[i]);
        }
        printf("%s%s\n", words ? "  " : "", words ? words : "");
    }
    printf("  %8s +%-12.3g%-*s%8.3g\n", "", pow(10, self->low.x), COLUMNS - 20,
           "FLOP/byte, log scales", pow(10, self->high.x));
}

void chart_roofline(const cJSON *report, const cJSON *chosen)
{
    const cJSON *peaks = json_get(report, "peaks"), *cases = json_get(report, "cases"), *entry;
    double gflops = json_get_number(peaks, "gflops"), gb_per_s = json_get_number(peaks, "gb_per_s");
    point ridge = {log10(gflops / gb_per_s), log10(gflops)};
    point kernel = point_of(chosen, "time_us"), baseline = point_of(chosen, "baseline_us");
    if (!is_drawable(ridge) || !is_drawable(kernel) || !is_drawable(baseline))
        return;
    canvas self = {.low = {ridge.x - 0.6, ridge.y - 0.6}, .high = {ridge.x + 0.6, ridge.y}};
    memset(self.cells, ' ', sizeof self.cells);
    make_room(&self, baseline);
    cJSON_ArrayForEach (entry, cases)
        make_room(&self, point_of(entry, "time_us"));

    draw_roof(&self, ridge);
    bool has_others = false;
    cJSON_ArrayForEach (entry, cases) {
        if (entry == chosen || !is_drawable(point_of(entry, "time_us")))
            continue;
        *cell_at(&self, point_of(entry, "time_us")) = 'o';
        has_others = true;
    }
    /* The margin leaves a cell to its right. */
    char *mark = cell_at(&self, kernel), *beside = cell_at(&self, baseline);
    *mark = 'K';
    beside[beside == mark] = 'B';

    AUTO_FREE char *flat = text_format("-  %.0f GFLOP/s", gflops);
    AUTO_FREE char *slope = text_format(".  %.1f GB/s", gb_per_s);
    print_canvas(&self, (const char *[ROWS]){flat, slope, "K  your kernel", "B  the baseline",
                                             has_others ? "o  your other cases" : NULL});
}

static void print_bins(const double *sorted, size_t count)
{
    static const char *const heights[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double bins[BINS] = {0}, tallest = 0;
    for (size_t i = 0; i < count; i++) {
        int bin = place((sorted[i] - sorted[0]) / (sorted[count - 1] - sorted[0]), BINS);
        tallest = fmax(tallest, ++bins[bin]);
    }
    for (int i = 0; i < BINS; i++)
        fputs(bins[i] > 0 ? heights[place(bins[i] / tallest, COUNT_OF(heights))] : " ", stdout);
}

void chart_samples(const cJSON *samples_us)
{
    size_t count = 0;
    AUTO_FREE double *samples =
        memory_alloc((size_t)cJSON_GetArraySize(samples_us) + 1, sizeof *samples);
    const cJSON *sample;
    cJSON_ArrayForEach (sample, samples_us)
        samples[count++] = sample->valuedouble;
    if (count == 0)
        return;
    double median = statistics_summarise(samples, count).median;
    /* Beyond Tukey's outer fence, one preempted call would squeeze the rest into a bin. */
    double upper = samples[count * 3 / 4], fence = upper + 3 * (upper - samples[count / 4]);
    size_t shown = count;
    while (shown > 1 && samples[shown - 1] > fence)
        shown--;
    printf("  %zu calls  %.1f ", count, samples[0]);
    print_bins(samples, shown);
    printf(" %.1f µs, median %.1f", samples[shown - 1], median);
    if (shown < count)
        printf("; %zu slower, up to %.1f", count - shown, samples[count - 1]);
    putchar('\n');
}

void chart_bar(double share)
{
    for (int i = 0, filled = place(share, BAR_WIDTH + 1); i < BAR_WIDTH; i++)
        fputs(i < filled ? "█" : "·", stdout);
}
