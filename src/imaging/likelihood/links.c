#include "imaging/likelihood/links.h"

#include "cl/imaging/shared.h"
#include "core/key_index.h"
#include <math.h>

static const char WHAT[] = "the stations' gains";

// At worst each visibility is a link, an interval and two gains to itself.
size_t gfold_links_bytes(size_t visibilities) {
    return (12 * visibilities + 3) * sizeof(cl_uint);
}

static int compare_gains(const void *first, const void *second) {
    const gfold_gain *a = first;
    const gfold_gain *b = second;
    return a->interval != b->interval ? (a->interval > b->interval) - (a->interval < b->interval)
                                      : (a->station > b->station) - (a->station < b->station);
}

// A mirrored visibility is conjugated, which exchanges its stations.
static gfold_status find_links(const gfold_cells *cells, const uint32_t *places, gfold_key_index *found,
                               cl_uint *link_of) {
    for (size_t i = 0; i < cells->info.visibilities; i++) {
        const gfold_kept_origin *origin = &cells->origins[i];
        const uint64_t first = origin->stations[places[i] % 2];
        const uint64_t second = origin->stations[1 - places[i] % 2];
        size_t link = 0;
        GFOLD_CHECK(gfold_key_include(found, (gfold_key){origin->interval, first << 32U | second}, &link));
        link_of[places[i] / 2] = (cl_uint)link;
    }
    return GFOLD_OK;
}

static gfold_gain gain_at(const gfold_key_index *found, size_t end) {
    const gfold_key key = found->keys[end / 2];
    return (gfold_gain){(uint32_t)key.first, (uint32_t)(end % 2 ? key.second : key.second >> 32U), 0, 0};
}

// Lists the gains, and gives the number of the one at each end of each link.
static gfold_status find_gains(const gfold_key_index *found, gfold_links *links, cl_uint *gain_of) {
    const size_t ends = 2 * found->count;
    GFOLD_CHECK(GFOLD_NEW(links->gains, ends));
    for (size_t end = 0; end < ends; end++) {
        links->gains[end] = gain_at(found, end);
    }
    qsort(links->gains, ends, sizeof *links->gains, compare_gains);
    for (size_t end = 0; end < ends; end++) {
        if (end == 0 || compare_gains(&links->gains[end], &links->gains[links->gain_count - 1]) != 0) {
            links->gains[links->gain_count++] = links->gains[end];
        }
    }
    for (size_t end = 0; end < ends; end++) {
        const gfold_gain wanted = gain_at(found, end);
        const gfold_gain *gain =
            bsearch(&wanted, links->gains, links->gain_count, sizeof wanted, compare_gains);
        gain_of[end] = (cl_uint)(gain - links->gains);
    }
    return GFOLD_OK;
}

// Uploads the items that each owner has, and where each owner's start. `members` may be NULL.
static gfold_status upload_list(gfold_queue *queue, const cl_uint *owner_of, size_t items, size_t owners,
                                gfold_buffer *starts, gfold_buffer *members) {
    gfold_status status = GFOLD_OK;
    cl_uint *next = NULL;
    cl_uint *sorted = NULL;
    GFOLD_TRY(GFOLD_NEW(next, owners + 1));
    GFOLD_TRY(GFOLD_NEW(sorted, items));
    for (size_t item = 0; item < items; item++) {
        next[owner_of[item] + 1]++;
    }
    for (size_t owner = 0; owner < owners; owner++) {
        next[owner + 1] += next[owner];
    }
    GFOLD_TRY(gfold_buffer_upload(queue, next, (owners + 1) * sizeof *next, WHAT, starts));
    for (size_t item = 0; item < items; item++) {
        sorted[next[owner_of[item]]++] = (cl_uint)item;
    }
    GFOLD_TRY(members != NULL ? gfold_buffer_upload(queue, sorted, items * sizeof *sorted, WHAT, members)
                              : GFOLD_OK);
done:
    free(next);
    free(sorted);
    return status;
}

static gfold_status upload_gains(gfold_queue *queue, const gfold_image_maps *maps, gfold_image_units units,
                                 gfold_links *links) {
    gfold_status status = GFOLD_OK;
    cl_uint *interval_of = NULL;
    float *stiffnesses = NULL;
    GFOLD_TRY(GFOLD_NEW(interval_of, links->gain_count));
    GFOLD_TRY(GFOLD_NEW(stiffnesses, links->gain_count));
    for (size_t i = 0; i < links->gain_count; i++) {
        links->interval_count += i == 0 || links->gains[i].interval != links->gains[i - 1].interval;
        interval_of[i] = (cl_uint)links->interval_count - 1;
        const double error = gfold_maps_gain_error(maps, links->gains[i].station) * units.flux;
        stiffnesses[i] = error > 0 ? (float)fmin(fmax(1 / (error * error * units.weight), 1e-30), 1e30) : 0;
    }
    GFOLD_TRY(upload_list(queue, interval_of, links->gain_count, links->interval_count,
                          &links->interval_starts, NULL));
    GFOLD_TRY(gfold_buffer_upload(queue, stiffnesses, links->gain_count * sizeof *stiffnesses, WHAT,
                                  &links->stiffnesses));
done:
    free(interval_of);
    free(stiffnesses);
    return status;
}

gfold_status gfold_links_create(gfold_queue *queue, const gfold_cells *cells, const uint32_t *places,
                                const gfold_image_maps *maps, gfold_image_units units, gfold_links *links) {
    const size_t count = cells->info.visibilities;
    gfold_status status = GFOLD_OK;
    gfold_key_index found = {0};
    cl_uint *link_of = NULL;
    cl_uint *gain_of = NULL; // a gfold_link for each link
    *links = (gfold_links){0};
    GFOLD_TRY(GFOLD_NEW(link_of, count));
    GFOLD_TRY(find_links(cells, places, &found, link_of));
    links->link_count = found.count;
    GFOLD_TRY(GFOLD_NEW(gain_of, 2 * found.count));
    GFOLD_TRY(find_gains(&found, links, gain_of));
    GFOLD_TRY(gfold_buffer_upload(queue, link_of, count * sizeof *link_of, WHAT, &links->link_of));
    GFOLD_TRY(gfold_buffer_upload(queue, gain_of, found.count * sizeof(gfold_link), WHAT, &links->links));
    GFOLD_TRY(upload_list(queue, link_of, count, found.count, &links->link_starts, &links->members));
    GFOLD_TRY(
        upload_list(queue, gain_of, 2 * found.count, links->gain_count, &links->gain_starts, &links->ends));
    GFOLD_TRY(upload_gains(queue, maps, units, links));
done:
    gfold_key_index_clear(&found);
    free(link_of);
    free(gain_of);
    return status;
}

void gfold_links_release(gfold_links *links) {
    gfold_buffer *const buffers[] = {&links->interval_starts, &links->gain_starts, &links->ends,
                                     &links->links,           &links->link_starts, &links->members,
                                     &links->link_of,         &links->stiffnesses};
    for (size_t i = 0; i < GFOLD_COUNT_OF(buffers); i++) {
        gfold_buffer_release(buffers[i]);
    }
    free(links->gains);
    *links = (gfold_links){0};
}
