// Which fits start from which. The answer decides scores that journals store, so it must never change.
#include "core/memory.h"
#include "tune/search.h"

// Long chains save the most work, but a search needs enough of them to keep several devices busy.
enum {
    WANTED_CHAINS = 16
};

// The real-valued axis with the most values, or axis_count if there is none.
static size_t longest_axis(const gfold_space *space) {
    size_t longest = space->axis_count;
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        if (space->axes[axis].option->type == GFOLD_OPTION_REAL &&
            (longest == space->axis_count || space->axes[axis].count > space->axes[longest].count)) {
            longest = axis;
        }
    }
    return longest;
}

// How many of an axis's values come before this one, going from large to small.
static size_t rank_of(const gfold_space_axis *axis, size_t index) {
    size_t rank = 0;
    for (size_t other = 0; other < axis->count; other++) {
        rank += axis->values[other].number > axis->values[index].number;
    }
    return rank;
}

gfold_status gfold_chains_build(gfold_chains *chains, const gfold_space *space, int fold_count, bool warm) {
    GFOLD_CHECK(GFOLD_NEW(chains->settings, space->setting_count));
    GFOLD_CHECK(GFOLD_NEW(chains->starts, space->setting_count + 1));
    const size_t along = warm ? longest_axis(space) : space->axis_count;
    // A line is the settings of the grid that differ only along that axis, `stride` apart.
    const size_t length = along < space->axis_count ? space->axes[along].count : 1;
    const size_t lines = space->setting_count / length;
    size_t stride = 1;
    for (size_t axis = along + 1; axis < space->axis_count; axis++) {
        stride *= space->axes[axis].count;
    }
    for (size_t index = 0; index < length; index++) {
        const size_t rank = length > 1 ? rank_of(&space->axes[along], index) : 0;
        for (size_t line = 0; line < lines; line++) {
            chains->settings[line * length + rank] =
                (uint32_t)((line / stride * length + index) * stride + line % stride);
        }
    }
    const size_t uncut = GFOLD_MAX(lines * (size_t)fold_count, 1);
    const size_t pieces = GFOLD_MIN(gfold_divide_up(WANTED_CHAINS, uncut), gfold_divide_up(length, 2));
    for (size_t line = 0; line < lines; line++) {
        for (size_t piece = 1; piece <= pieces; piece++) {
            chains->starts[++chains->count] = line * length + piece * length / pieces;
        }
    }
    return GFOLD_OK;
}

void gfold_chains_append(gfold_chains *chains, const gfold_chains *more, const uint32_t *places) {
    size_t end = chains->starts[chains->count];
    for (size_t chain = 0; chain < more->count; chain++) {
        for (size_t link = more->starts[chain]; link < more->starts[chain + 1]; link++) {
            if (places[more->settings[link]] != GFOLD_KNOWN_SETTING) {
                chains->settings[end++] = places[more->settings[link]];
            }
        }
        if (end > chains->starts[chains->count]) {
            chains->starts[++chains->count] = end;
        }
    }
}
