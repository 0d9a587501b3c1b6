#include "io/visibilities/uvtable/column.h"

#include "core/memory.h"
#include "core/text.h"
#include "io/visibilities/uvtable/lines.h"
#include "io/visibilities/visibility_format.h"

#define BIT(quantity) (1U << GFOLD_QUANTITY_##quantity)

// Lists of words have a space before and after each.
static const struct {
    const char *name, *usual, *others;
} NAMES[GFOLD_QUANTITIES] = {
    [GFOLD_QUANTITY_U] = {"u", " u uu ", " ucoord "},
    [GFOLD_QUANTITY_V] = {"v", " v vv ", " vcoord "},
    [GFOLD_QUANTITY_RE] = {"re", " re real data_re vis_re ", " rev revis visre realvis visreal vreal "},
    [GFOLD_QUANTITY_IM] = {"im", " im imag imaginary data_im vis_im ",
                           " imv imvis visim imagvis visimag vimag "},
    [GFOLD_QUANTITY_WEIGHT] = {"weight", " weight weights wgt wt ", " wts wgts wght ivar invvar "},
    [GFOLD_QUANTITY_W] = {"w", " w ", " ww wcoord "},
    [GFOLD_QUANTITY_AMPLITUDE] = {"amp", " amp iamp ampl amplitude ",
                                  " amplitudes visamp vamp abs modulus |v| "},
    [GFOLD_QUANTITY_PHASE] = {"phase", " phase iphase pha ",
                              " phases visphase visphi vphase phi phs phas arg "},
    [GFOLD_QUANTITY_SIGMA] = {"sigma", " sigma isigma sig err error rms std ",
                              " sigmas errors stddev stdev sd noise unc uncertainty σ "},
    [GFOLD_QUANTITY_SIGMA_RE] = {"sigma_re", "", " sigmare sigre reerr "},
    [GFOLD_QUANTITY_SIGMA_IM] = {"sigma_im", "", " sigmaim sigim imerr "},
    [GFOLD_QUANTITY_SIGMA_AMPLITUDE] = {"sigma_amp", "", " amperr visamperr "},
    [GFOLD_QUANTITY_VARIANCE] = {"variance", "", " variance var sigma2 sigma^2 "},
    [GFOLD_QUANTITY_FLAG] = {"flag", " flag flags flagged ", ""},
    [GFOLD_QUANTITY_FREQUENCY] = {"frequency", "", " frequency freq nu wavelength "},
};

// Words that add nothing to a name: "Real part of the visibility".
static const char FILLERS[] =
    " vis visibility visibilities data part of the in i stokes coord coordinate obs ";

// In any case, since nobody means milli-wavelengths.
static const struct {
    const char *spellings;
    gfold_unit unit;
} UNITS[] = {
    {" lambda lambdas λ wavelength wavelengths lam wl 1/rad rad-1 ",
     {GFOLD_IN_WAVELENGTHS, 1, "wavelengths"}},
    {" klambda kλ klam kl kilolambda kwavelengths kilowavelength kilowavelengths ",
     {GFOLD_IN_WAVELENGTHS, 1e3, "kilo-wavelengths"}},
    {" mlambda mλ mlam ml megalambda mwavelengths megawavelength megawavelengths ",
     {GFOLD_IN_WAVELENGTHS, 1e6, "mega-wavelengths"}},
    {" glambda gλ glam gl gigalambda gwavelengths gigawavelength gigawavelengths ",
     {GFOLD_IN_WAVELENGTHS, 1e9, "giga-wavelengths"}},
    {" m metre metres meter meters ", {GFOLD_IN_METRES, 1, "metres"}},
    {" km kilometre kilometres kilometer kilometers ", {GFOLD_IN_METRES, 1e3, "kilometres"}},
    {" cm ", {GFOLD_IN_METRES, 1e-2, "centimetres"}},
    {" mm ", {GFOLD_IN_METRES, 1e-3, "millimetres"}},
    {" um µm μm micron microns ", {GFOLD_IN_METRES, 1e-6, "microns"}},
    {" s sec second seconds ", {GFOLD_IN_METRES, GFOLD_LIGHT_SPEED, "seconds"}},
    {" ns nsec nanosec nanoseconds ", {GFOLD_IN_METRES, GFOLD_LIGHT_SPEED * 1e-9, "nanoseconds"}},
    {" jy jansky janskys jy/beam ", {GFOLD_IN_JANSKY, 1, "Jy"}},
    {" kjy ", {GFOLD_IN_JANSKY, 1e3, "kJy"}},
    {" mjy millijy millijansky millijanskys mjy/beam ", {GFOLD_IN_JANSKY, 1e-3, "mJy"}},
    {" ujy µjy μjy mujy microjy microjansky microjanskys ", {GFOLD_IN_JANSKY, 1e-6, "µJy"}},
    {" njy nanojy ", {GFOLD_IN_JANSKY, 1e-9, "nJy"}},
    {" deg degs degree degrees d ° ", {GFOLD_IN_RADIANS, 3600 * GFOLD_ARCSEC, "degrees"}},
    {" rad rads radian radians ", {GFOLD_IN_RADIANS, 1, "radians"}},
    {" turn turns cycle cycles ", {GFOLD_IN_RADIANS, 360 * 3600 * GFOLD_ARCSEC, "turns"}},
    {" hz ", {GFOLD_IN_HERTZ, 1, "Hz"}},
    {" khz ", {GFOLD_IN_HERTZ, 1e3, "kHz"}},
    {" mhz ", {GFOLD_IN_HERTZ, 1e6, "MHz"}},
    {" ghz ", {GFOLD_IN_HERTZ, 1e9, "GHz"}},
};

const char *gfold_quantity_name(gfold_quantity quantity) {
    return quantity < GFOLD_QUANTITIES ? NAMES[quantity].name : "-";
}

// Rows that were commented out come here too, so numbers are turned away at once.
static bool lists(const char *list, const char *word, size_t length) {
    if (length == 0 || length >= GFOLD_HEADING_TEXT || strspn(word, "0123456789+-.") >= length ||
        memchr(word, ' ', length) != NULL) {
        return false;
    }
    char padded[GFOLD_HEADING_TEXT + 2] = " ";
    memcpy(padded + 1, word, length);
    padded[length + 1] = ' ';
    gfold_lower_ascii(padded);
    return strstr(list, padded) != NULL;
}

// Without spaces, hyphens between words, the marks of powers and those of LaTeX.
static void tighten(const char *text, char tight[GFOLD_HEADING_TEXT]) {
    size_t length = 0;
    for (; *text != '\0' && length < GFOLD_HEADING_TEXT - 1; text++) {
        const bool is_hyphen = *text == '-' && (text[1] < '0' || text[1] > '9');
        if (strchr(" \t_$\\{}()[]^*", *text) == NULL && !is_hyphen) {
            tight[length++] = *text;
        }
    }
    tight[length] = '\0';
}

gfold_unit gfold_unit_named(const char *text) {
    char tight[GFOLD_HEADING_TEXT];
    tighten(text, tight);
    // These say mega, where milli may be meant.
    const bool ambiguous = strncmp(tight, "MJy", 3) == 0 || strcmp(tight, "Mm") == 0;
    for (size_t i = 0; i < GFOLD_COUNT_OF(UNITS) && !ambiguous; i++) {
        if (lists(UNITS[i].spellings, tight, strlen(tight))) {
            return UNITS[i].unit;
        }
    }
    return (gfold_unit){0};
}

// The unit in 1/Jy^2, Jy**-2, per_jy2 or Jy². Names often lack the slash, so either sign will do.
static gfold_unit read_squared(const char *text) {
    static const char *const starts[] = {"1/", "/", "per", "inv"};
    static const char *const ends[] = {"-2", "⁻²", "²", "2", "sq"};
    char tight[GFOLD_HEADING_TEXT];
    tighten(text, tight);
    char *base = tight;
    for (size_t i = 0; i < GFOLD_COUNT_OF(starts); i++) {
        base += strncmp(base, starts[i], strlen(starts[i])) == 0 ? strlen(starts[i]) : 0;
    }
    for (size_t i = 0; i < GFOLD_COUNT_OF(ends); i++) {
        const size_t length = strlen(ends[i]);
        if (strlen(base) > length && strcmp(base + strlen(base) - length, ends[i]) == 0) {
            base[strlen(base) - length] = '\0';
            return gfold_unit_named(base);
        }
    }
    return (gfold_unit){0};
}

gfold_unit gfold_unit_for(gfold_quantity quantity, const char *text) {
    const bool is_squared = quantity == GFOLD_QUANTITY_WEIGHT || quantity == GFOLD_QUANTITY_VARIANCE;
    gfold_unit unit = is_squared ? read_squared(text) : gfold_unit_named(text);
    bool suits = unit.dimension == GFOLD_IN_JANSKY && quantity != GFOLD_QUANTITY_FLAG;
    if ((BIT(U) | BIT(V) | BIT(W)) >> quantity & 1U) {
        suits = unit.dimension == GFOLD_IN_WAVELENGTHS || unit.dimension == GFOLD_IN_METRES;
    } else if (quantity == GFOLD_QUANTITY_PHASE) {
        suits = unit.dimension == GFOLD_IN_RADIANS;
    } else if (quantity == GFOLD_QUANTITY_FREQUENCY) {
        suits = unit.dimension == GFOLD_IN_HERTZ || unit.dimension == GFOLD_IN_METRES;
    }
    if (!suits || unit.size == 0) {
        return (gfold_unit){0};
    }
    if (is_squared) {
        unit.size = quantity == GFOLD_QUANTITY_WEIGHT ? 1 / (unit.size * unit.size) : unit.size * unit.size;
    }
    return unit;
}

static gfold_quantity find_word(const char *word, size_t length) {
    gfold_quantity quantity = GFOLD_QUANTITY_U;
    while (quantity < GFOLD_QUANTITIES && !lists(NAMES[quantity].usual, word, length) &&
           !lists(NAMES[quantity].others, word, length)) {
        quantity++;
    }
    return quantity;
}

// What the words of a name, a bit for each, mean together.
static gfold_quantity combine(unsigned words) {
    static const struct {
        unsigned words;
        gfold_quantity quantity;
    } pairs[] = {{BIT(SIGMA) | BIT(RE), GFOLD_QUANTITY_SIGMA_RE},
                 {BIT(SIGMA) | BIT(IM), GFOLD_QUANTITY_SIGMA_IM},
                 {BIT(SIGMA) | BIT(AMPLITUDE), GFOLD_QUANTITY_SIGMA_AMPLITUDE}};
    // Beside another name, V is the visibility.
    words &= words == BIT(V) ? ~0U : ~BIT(V);
    for (size_t i = 0; i < GFOLD_COUNT_OF(pairs); i++) {
        if (words == pairs[i].words) {
            return pairs[i].quantity;
        }
    }
    gfold_quantity quantity = GFOLD_QUANTITY_U;
    while (quantity < GFOLD_QUANTITIES && words != 1U << quantity) {
        quantity++;
    }
    return quantity;
}

// Takes the brackets out of a name. One holds the unit, unless it holds more of the name, as in sigma(Re).
static unsigned take_brackets(char *name, gfold_column *column) {
    unsigned words = 0;
    for (char *open = strpbrk(name, "(["); open != NULL; open = strpbrk(open, "([")) {
        size_t length = 0;
        for (int depth = 1; open[length + 1] != '\0'; length++) {
            depth += (strchr("([", open[length + 1]) != NULL) - (strchr(")]", open[length + 1]) != NULL);
            if (depth == 0) {
                break;
            }
        }
        char inside[GFOLD_HEADING_TEXT];
        snprintf(inside, sizeof inside, "%.*s", (int)length, open + 1);
        const gfold_quantity word = find_word(inside, length);
        if (word == GFOLD_QUANTITY_RE || word == GFOLD_QUANTITY_IM || word == GFOLD_QUANTITY_AMPLITUDE) {
            words |= 1U << word;
        } else if (!lists(" v v_obs u,v 1-sigma 1sigma 1/sigma^2 1/sigma2 1/sigma**2 1/σ² ", inside,
                          length) &&
                   !lists(FILLERS, inside, length)) {
            memcpy(column->unit, inside, sizeof inside);
        }
        memset(open, ' ', GFOLD_MIN(length + 2, strlen(open)));
    }
    return words;
}

gfold_column gfold_column_read(const char *text, size_t length) {
    static const char JOINTS[] = " \t_-./:$\\";
    gfold_column column = {0};
    char name[GFOLD_HEADING_TEXT] = "";
    snprintf(column.text, sizeof column.text, "%.*s", (int)GFOLD_MIN(length, sizeof column.text), text);
    gfold_append(name, sizeof name, "%s", column.text);
    unsigned words = take_brackets(name, &column);
    for (size_t end = strlen(name); end > 0 && strchr(" \t.:", name[end - 1]) != NULL; end--) {
        name[end - 1] = '\0';
    }
    const char *rest = name + strspn(name, JOINTS);
    const gfold_quantity whole = find_word(rest, strlen(rest));
    column.is_usual = whole < GFOLD_QUANTITIES && lists(NAMES[whole].usual, rest, strlen(rest));
    for (; *rest != '\0'; rest += strspn(rest, JOINTS)) {
        const size_t part = strcspn(rest, JOINTS);
        const gfold_quantity word = find_word(rest, part);
        const bool starts_unit = words != 0 && gfold_unit_named(rest).size > 0;
        if (starts_unit || (word == GFOLD_QUANTITIES && !lists(FILLERS, rest, part))) {
            break;
        }
        words |= word < GFOLD_QUANTITIES ? 1U << word : 0;
        rest += part;
    }
    column.quantity = combine(words);
    // What is left must be the unit. Otherwise this is something else, such as re_model.
    if (*rest != '\0' && gfold_unit_for(column.quantity, rest).size == 0) {
        column.quantity = GFOLD_QUANTITIES;
        const char *last = strrchr(rest, '_');
        rest = last != NULL && gfold_unit_named(last).size > 0 ? last + 1 : "";
    }
    if (column.unit[0] == '\0') {
        gfold_append(column.unit, sizeof column.unit, "%s", rest);
    }
    return column;
}
