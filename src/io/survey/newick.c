// tree = node [";"]        node = ["(" node {"," node} ")"] [label] [":" length]
//
// A loop reads it, since a ladder of many species would overflow a recursion.
#include "io/survey/newick.h"
#include "core/memory.h"
#include "io/files/input.h"
#include <ctype.h>
#include <errno.h>
#include <math.h>

#define MOST_NODES ((size_t)1 << 24U)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct reader {
    const char *path;
    FILE *file;
    int next;
    size_t line, column;
    gfold_newick *tree;
} reader;

const char *gfold_name_underscored(const char *name, char copy[GFOLD_TABLE_MAX_NAME + 1]) {
    snprintf(copy, GFOLD_TABLE_MAX_NAME + 1, "%s", name);
    for (char *space = copy; (space = strchr(space, ' ')) != NULL;) {
        *space = '_';
    }
    return copy;
}

static void advance(reader *in) {
    in->line += in->next == '\n';
    in->column = in->next == '\n' ? 1 : in->column + 1;
    in->next = getc(in->file);
}

static gfold_status refuse(const reader *in, const char *cause) {
    if (ferror(in->file)) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT, "cannot read %s: %s; check the path", in->path, strerror(errno));
    }
    return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s, line %zu, character %zu: %s", in->path, in->line, in->column,
                      cause);
}

// The next character that is neither a space nor in a comment.
static int peek(reader *in) {
    for (size_t depth = 0;
         in->next != EOF && (depth > 0 || in->next == '[' || (in->next < 0x80 && isspace(in->next)));
         advance(in)) {
        depth += (size_t)(in->next == '[') - (size_t)(in->next == ']');
    }
    return in->next;
}

static bool accept(reader *in, int wanted) {
    const bool found = peek(in) == wanted;
    if (found) {
        advance(in);
    }
    return found;
}

// Between quotes, two stand for one. Without them it ends at a sign, and keeps the spaces within it.
static gfold_status read_word(reader *in, char word[GFOLD_TABLE_MAX_NAME + 1]) {
    const int quote = accept(in, '\'') ? '\'' : accept(in, '"') ? '"' : EOF;
    size_t length = 0;
    for (; quote != EOF || (in->next != EOF && strchr("(),:;[\r\n", in->next) == NULL); advance(in)) {
        if (in->next == EOF || in->next == '\0' || length == GFOLD_TABLE_MAX_NAME) {
            return refuse(in, "a name has no end within 1,024 bytes; check its quotes, and that this is a "
                              "tree in Newick's notation");
        }
        if (in->next == quote) {
            advance(in);
            if (in->next != quote) {
                break;
            }
        }
        word[length++] = (char)in->next;
    }
    while (length > 0 && (word[length - 1] == ' ' || word[length - 1] == '\t')) {
        length--;
    }
    word[length] = '\0';
    return GFOLD_OK;
}

static gfold_status add_node(reader *in, size_t parent, size_t *node) {
    gfold_newick *tree = in->tree;
    if (tree->count == MOST_NODES) {
        return refuse(in, "the tree has over 16 million nodes; drop the tips that the survey lacks");
    }
    GFOLD_CHECK(GFOLD_RESERVE(tree->nodes, tree->capacity, tree->count + 1));
    tree->nodes[ *node = tree->count++] = (struct gfold_newick_node){parent, NAN};
    return GFOLD_OK;
}

// An inner node's label is its support or its clade, which nothing needs.
static gfold_status end_node(reader *in, size_t node, bool is_tip) {
    gfold_newick *tree = in->tree;
    char word[GFOLD_TABLE_MAX_NAME + 1], name[GFOLD_TABLE_MAX_NAME + 1];
    GFOLD_CHECK(read_word(in, word));
    if (is_tip) {
        GFOLD_CHECK(GFOLD_RESERVE(tree->tip_nodes, tree->tip_capacity, tree->tips.count + 1));
        tree->tip_nodes[tree->tips.count] = node;
        GFOLD_CHECK(gfold_names_add(&tree->tips, gfold_name_underscored(word, name)));
    }
    if (!accept(in, ':')) {
        return node == 0 ? GFOLD_OK
                         : refuse(in, "a branch has no length; give every branch one, as R's "
                                      "ape::compute.brlen does, and put "
                                      "quotes round a name with brackets or commas");
    }
    double *length = &tree->nodes[node].length;
    GFOLD_CHECK(read_word(in, word));
    if (node > 0 && !(gfold_parse_real(word, length) && *length >= 0 && *length < 1e100)) {
        return refuse(
            in,
            "a branch's length must be a number, 0 or more, with a decimal point; set a negative one to 0");
    }
    return GFOLD_OK;
}

static gfold_status read_nodes(reader *in) {
    size_t node = 0;
    GFOLD_CHECK(add_node(in, 0, &node));
    do {
        while (accept(in, '(')) {
            GFOLD_CHECK(add_node(in, node, &node));
        }
        GFOLD_CHECK(end_node(in, node, true));
        while (node > 0 && accept(in, ')')) {
            node = in->tree->nodes[node].parent;
            GFOLD_CHECK(end_node(in, node, false));
        }
        if (node > 0) {
            GFOLD_CHECK(
                accept(in, ',')
                    ? add_node(in, in->tree->nodes[node].parent, &node)
                    : refuse(in, "a comma or a closing bracket is expected; check that the file is whole"));
        }
    } while (node > 0);
    const bool ended = accept(in, ';');
    if (peek(in) == EOF) {
        return GFOLD_OK;
    }
    return refuse(in, ended ? "more follows the tree; keep one tree, such as the consensus"
                            : "a semicolon is expected; check that the brackets match");
}

gfold_status gfold_newick_read(const char *path, gfold_newick *tree) {
    reader in = {.path = path, .line = 1, .tree = tree};
    GFOLD_CHECK(gfold_file_open(path, &in.file));
    advance(&in);
    for (const char *mark = BYTE_ORDER_MARK; *mark != '\0' && in.next == (unsigned char)*mark; mark++) {
        advance(&in);
    }
    const gfold_status status = peek(&in) == '('
                                    ? read_nodes(&in)
                                    : refuse(&in, "a Newick tree starts with a bracket; convert NEXUS or any "
                                                  "other kind with R's ape::write.tree, "
                                                  "and save it as plain UTF-8");
    fclose(in.file);
    return status;
}

void gfold_newick_clear(gfold_newick *tree) {
    free(tree->nodes);
    free(tree->tip_nodes);
    gfold_names_clear(&tree->tips);
    *tree = (gfold_newick){0};
}

// Of a node of the file's tree.
typedef struct pruned_node {
    size_t number;        // in the new tree, plus 1; 0 if it is not there
    size_t children;      // that lead to a species
    size_t above;         // the nearest node above it that is kept, plus 1
    double length, depth; // to that node, and to the new root
} pruned_node;

static gfold_status mark_species(const gfold_newick *tree, const char *path, const gfold_names *species,
                                 pruned_node *nodes) {
    size_t lacking = 0, first = 0;
    for (size_t j = species->count; j-- > 0;) {
        char name[GFOLD_TABLE_MAX_NAME + 1];
        const size_t tip =
            gfold_names_find(&tree->tips, gfold_name_underscored(gfold_names_get(species, j), name));
        if (tip != SIZE_MAX && nodes[tree->tip_nodes[tip]].number > 0) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                              "two species match the tip \"%s\" of %s; merge or rename them", name, path);
        }
        if (tip != SIZE_MAX) {
            nodes[tree->tip_nodes[tip]].number = j + 1;
        }
        lacking += tip == SIZE_MAX;
        first = tip == SIZE_MAX ? j : first;
    }
    if (lacking > 0) {
        return GFOLD_FAIL(GFOLD_ERROR_INPUT,
                          "%s has no tip for %zu of the %zu species, such as \"%s\" (its first is \"%s\"); "
                          "spell the names alike, add "
                          "tips, or leave those species out",
                          path, lacking, species->count, gfold_names_get(species, first),
                          gfold_names_get(&tree->tips, 0));
    }
    for (size_t tip = tree->tips.repeat; tip > 0 && tip < tree->tips.count; tip++) {
        const size_t earliest = gfold_names_find(&tree->tips, gfold_names_get(&tree->tips, tip));
        if (earliest != tip && nodes[tree->tip_nodes[earliest]].number > 0) {
            return GFOLD_FAIL(GFOLD_ERROR_INPUT, "%s has two tips named \"%s\"; drop one", path,
                              gfold_names_get(&tree->tips, tip));
        }
    }
    return GFOLD_OK;
}

// Keeps the nodes at which the species' lineages part, and gives how many there are with the species.
static size_t join_lineages(const gfold_newick *tree, size_t species, pruned_node *nodes) {
    size_t count = species;
    for (size_t node = tree->count; node-- > 0;) {
        nodes[node].number = nodes[node].children > 1 ? ++count : nodes[node].number;
        nodes[tree->nodes[node].parent].children += node > 0 && nodes[node].number + nodes[node].children > 0;
    }
    for (size_t node = 1; node < tree->count; node++) {
        const pruned_node *parent = &nodes[tree->nodes[node].parent];
        nodes[node].above = parent->number > 0 ? parent->number : parent->above;
        nodes[node].length = tree->nodes[node].length + (parent->number > 0 ? 0 : parent->length);
        nodes[node].depth = nodes[node].above > 0 ? parent->depth + tree->nodes[node].length : 0;
    }
    return count;
}

gfold_status gfold_newick_prune(const gfold_newick *tree, const char *path, const gfold_names *species,
                                size_t *nodes, uint32_t **parents, double **lengths) {
    gfold_status status = GFOLD_OK;
    pruned_node *pruned = NULL;
    GFOLD_TRY(GFOLD_NEW(pruned, tree->count));
    GFOLD_TRY(mark_species(tree, path, species, pruned));
    *nodes = join_lineages(tree, species->count, pruned);
    GFOLD_TRY(GFOLD_NEW(*parents, *nodes));
    GFOLD_TRY(GFOLD_NEW(*lengths, *nodes));
    bool shares_history = false;
    for (const pruned_node *node = pruned; node < pruned + tree->count; node++) {
        if (node->number > 0 && node->number <= species->count && !(node->depth > 0)) {
            GFOLD_TRY(GFOLD_FAIL(GFOLD_ERROR_INPUT,
                                 "in %s, \"%s\" is at no distance from the species' common ancestor; a tree "
                                 "needs several species, "
                                 "and branches with lengths",
                                 path, gfold_names_get(species, node->number - 1)));
        }
        if (node->number > 0 && node->above > 0) {
            (*parents)[node->number - 1] = (uint32_t)(node->above - 1);
            (*lengths)[node->number - 1] = node->length;
            shares_history |= node->number > species->count && node->length > 0;
        }
    }
    if (!shares_history) {
        status = GFOLD_FAIL(
            GFOLD_ERROR_INPUT,
            "in %s no two species share a branch, so it can show no phylogenetic signal; leave the tree out",
            path);
    }
done:
    free(pruned);
    return status;
}
