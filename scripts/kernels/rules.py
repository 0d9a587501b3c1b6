"""Checks the rules for kernels in docs/explanation/portability.md, on clang's syntax tree of a program."""

import json
import re
from collections.abc import Iterator
from typing import Any

from program import CLANG, Program, run_compiler

Node = dict[str, Any]
Finding = tuple[Node, str]

# Without optimising, since INLINE then asks for nothing, as under Mesa.
PARSE = (CLANG, "-x", "cl", "-target", "spir64", "-O0", "-fsyntax-only", "-D__OPENCL_VERSION__=120")
WARNINGS = (
    *("-Wall", "-Wpedantic", "-Wvla", "-Werror"),
    *("-Wno-unused-function", "-Wno-unused-const-variable", "-Wno-unused-command-line-argument"),
)
ALLOWED_OPTION = re.compile(r"-cl-std=CL1\.2|-cl-denorms-are-zero|-D\w+=-?\d+")
INEXACT_FUNCTION = re.compile(r"(native|half|fast)_\w+")
BARRIERS = {"barrier", "wait_group_events"}
LAUNCH_QUERIES = {"get_group_id", "get_num_groups", "get_global_size"}
# The first defines group_index, and the kernels of the second are never launched in pieces.
MAY_QUERY_LAUNCH = {"compute/inline.cl", "compute/sums.cl"}
# Random123's headers, which are not ours to change.
FOREIGN = re.compile(r"(Random123|features)/.*|array\.h|openclfeatures\.h")


def children(node: Node) -> list[Node]:
    return [child for child in node.get("inner", []) if child]


def walk(node: Node, above: tuple[Node, ...] = ()) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each node with its ancestors, the nearest first."""
    yield node, above
    for child in children(node):
        yield from walk(child, (node, *above))


def type_of(node: Node) -> str:
    names = node.get("type", {})
    return names.get("desugaredQualType", names.get("qualType", ""))


def is_vector(node: Node) -> bool:
    return type_of(node).endswith(")))") and "ext_vector_type" in type_of(node)


def start_of(node: Node) -> Node:
    """Where a node starts; for one that a macro made, where the macro was used."""
    start = node.get("range", {}).get("begin", {})
    return start.get("expansionLoc", start)


def function_named_by(node: Node) -> str:
    target = node.get("referencedDecl", {})
    return target["name"] if target.get("kind") == "FunctionDecl" else ""


def has(node: Node, kind: str) -> bool:
    return any(child["kind"] == kind for child in children(node))


def is_only_read(above: tuple[Node, ...]) -> bool:
    """Whether the use of a variable that has these ancestors leaves it as it was."""
    for parent in above:
        cast = parent.get("castKind")
        if cast == "NoOp":
            return "const " in type_of(parent)
        if cast in ("LValueToRValue", "ToVoid") or parent["kind"] == "UnaryExprOrTypeTraitExpr":
            return True
        picks_part = parent["kind"] in (
            "MemberExpr",
            "ArraySubscriptExpr",
            "ExtVectorElementExpr",
            "ParenExpr",
        )
        if not (picks_part or cast == "ArrayToPointerDecay" or parent.get("opcode") == "&"):
            return False
    return False


class Tree:
    def __init__(self, program: Program) -> None:
        dump = run_compiler(*PARSE, *WARNINGS, *program.options, "-Xclang", "-ast-dump=json", program.path)
        self.declarations = [
            node
            for node in children(json.loads(dump))
            if "offset" in start_of(node) and "includedFrom" not in start_of(node)
        ]
        self.nodes = [pair for declaration in self.declarations for pair in walk(declaration)]
        self.functions = [
            node for node in self.declarations if node["kind"] == "FunctionDecl" and has(node, "CompoundStmt")
        ]
        self.kernels = [node for node in self.functions if has(node, "OpenCLKernelAttr")]
        self.struct_words = {"struct"} | {
            above[-1]["name"]
            for node, above in self.nodes
            if node["kind"] == "RecordType" and above[-1]["kind"] == "TypedefDecl"
        }

    def is_struct(self, node: Node, pointers: int) -> bool:
        name = type_of(node)
        return name.count("*") == pointers and not self.struct_words.isdisjoint(re.findall(r"\w+", name))

    def doubles(self) -> Iterator[Finding]:
        for node, _ in self.nodes:
            if re.search(r"\bdouble\d*\b", type_of(node)):
                yield node, "double precision, which many GPUs lack; use float, and end literals in f"

    def forbidden_calls(self) -> Iterator[Finding]:
        for node, _ in self.nodes:
            name = function_named_by(node)
            if INEXACT_FUNCTION.fullmatch(name):
                yield node, f"{name} is as inexact as the driver likes; call the plain function"
            # Compare-and-exchange is how floats are added atomically in OpenCL 1.2.
            if re.match("atom(ic)?_", name) and (name.endswith("cmpxchg") or "float" in type_of(node)):
                yield node, f"{name} makes a float atomic, whose order varies; sum in fixed stages"

    def changed_structs(self) -> Iterator[Finding]:
        for node, above in self.nodes:
            variable = node.get("referencedDecl", {})
            by_value = variable.get("kind") == "ParmVarDecl" and self.is_struct(variable, pointers=0)
            if by_value and not re.search(r"\bconst\b", type_of(variable)) and not is_only_read(above):
                yield node, f"the struct {variable['name']} was passed by value and may change; copy it first"

    def struct_casts(self) -> Iterator[Finding]:
        for node, _ in self.nodes:
            if node.get("castKind") != "BitCast" or self.is_struct(node, pointers=1):
                continue
            if self.is_struct(children(node)[0], pointers=1):
                yield node, "a pointer to a struct is cast to another type; name the member"

    def unmarked_teamwork(self) -> Iterator[Finding]:
        calls = {node["name"]: {function_named_by(part) for part, _ in walk(node)} for node in self.functions}
        reaching = set(BARRIERS)
        while more := {name for name in calls if calls[name] & reaching} - reaching:
            reaching |= more
        called = set().union(*calls.values())
        for node in self.functions:
            is_entry = has(node, "OpenCLKernelAttr") and node["name"] not in called
            if node["name"] in reaching and not is_entry and not has(node, "AlwaysInlineAttr"):
                yield node, f"{node['name']} reaches a barrier; mark it TEAMWORK"

    def widening_literals(self) -> Iterator[Finding]:
        for node, _ in self.nodes:
            parts = children(node)
            if (
                node["kind"] == "InitListExpr"
                and is_vector(node)
                and parts[1:]
                and any(map(is_vector, parts))
            ):
                yield node, "a literal widens a vector; use a swizzle, or list the scalars"

    def launch_queries(self, program: Program) -> Iterator[Finding]:
        for node, _ in self.nodes:
            name = function_named_by(node)
            if name in LAUNCH_QUERIES and program.place(start_of(node)["offset"])[0] not in MAY_QUERY_LAUNCH:
                yield node, f"{name} sees only a piece of a long launch; use group_index or an argument"

    def local_arguments(self) -> Iterator[Finding]:
        for kernel in self.kernels:
            for node in children(kernel):
                if node["kind"] == "ParmVarDecl" and "__local" in type_of(node):
                    yield node, "local memory of unknown size; declare it within the kernel"


def broken_rules(program: Program) -> Iterator[str]:
    for option in program.options:
        if not ALLOWED_OPTION.fullmatch(option):
            yield f"{program.name}: the build option {option} is not allowed"
    tree = Tree(program)
    findings = [*tree.doubles(), *tree.forbidden_calls(), *tree.changed_structs(), *tree.struct_casts()]
    findings += tree.local_arguments()
    if not program.cpu_form:
        findings += [*tree.unmarked_teamwork(), *tree.widening_literals(), *tree.launch_queries(program)]
    for node, message in findings:
        # Types have no place, but what is declared with them has.
        if "offset" in start_of(node):
            file, line = program.place(start_of(node)["offset"])
            if not FOREIGN.fullmatch(file):
                yield f"{file}:{line}: {message}"
