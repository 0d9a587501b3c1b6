"""scripts/kernels/check.py must catch each kind of bad kernel. scripts/runtimes.sh targets runs these."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
OPTIONS = "-cl-std=CL1.2 -cl-denorms-are-zero -w -DVECTOR_WIDTH=1 -DCPU_FORM=0 -DGROUP_LIMIT=64"
GOOD = "__kernel void good(__global float *x) { x[get_global_id(0)] *= 2.0f; }\n"

# Each line with a comment must be reported in those words, and no other line.
RULES = """
typedef struct { float a, b[2]; } pair;
typedef pair other_name;
#define BUMP(x) (x)++
static float reads(const pair *p) { return p->b[1]; }
static void writes(float *x) { *x = 1.0f; }

__kernel void precision(__global float *x) {
    double wide = x[0]; // double precision
    x[1] *= 0.1; // double precision
    x[2] = convert_double2(vload2(0, x)).x; // double precision
    x[3] = native_exp(x[3]); // native_exp is as inexact
    x[4] = half_sqrt(x[4]); // half_sqrt is as inexact
    x[5] = fast_length(x[5]); // fast_length is as inexact
    x[6] = wide; // double precision
    x[7] = exp(x[7]) * 0.1f;
}

__kernel void atomics(__global float *x, __global int *n) {
    atomic_xchg(x, 1.0f); // float atomic
    atomic_cmpxchg((__global int *)x, 0, as_int(1.0f)); // float atomic
    atomic_inc(n);
}

__kernel void structs(pair p, other_name q, __global pair *all, __global float *x, int i) {
    p.a = 1.0f; // passed by value
    p.b[i] += 1.0f; // passed by value
    BUMP(q.a); // passed by value
    p = all[0]; // passed by value
    writes(&p.a); // passed by value
    writes(p.b); // passed by value
    x[0] = ((__global float *)all)[i]; // cast to another type
    pair copy = p;
    x[1] = ((float *)&copy)[i]; // cast to another type
    copy.a = p.a + p.b[i] + reads(&p) + sizeof p;
    all[i].a = copy.a;
    i++;
}

static inline void direct(void) { barrier(CLK_LOCAL_MEM_FENCE); } // direct reaches a barrier
TEAMWORK void marked(void) { barrier(CLK_LOCAL_MEM_FENCE); }
INLINE void indirect(void) { marked(); } // indirect reaches a barrier
__kernel void teams(void) { direct(); indirect(); }

__kernel void pieces(__global int *n) {
    n[get_group_id(0)] = 0; // only a piece
    n[group_index()] = get_num_groups(0); // only a piece
}

__kernel void vectors(float4 a, __global float8 *x) {
    x[0] = (float8)(a, a); // widens a vector
    x[1] = (float8)(a.x, a.y, (float2)(0.0f), 0, 0, 0, 0); // widens a vector
    x[2] = a.s01230123 + (float8)(a.x) + (float8)(a.x, a.y, 0, 0, 0, 0, 0, 0);
    const float4 both[2] = {a, a};
    x[3].lo = both[1];
}

__kernel void unsized(__local float *shared) { shared[0] = 0.0f; } // local memory of unknown size
"""

# 640 floats, all loaded before the barrier and needed after it.
TILES = range(40)
SPILLS = f"""
__kernel void spills(__global float16 *x) {{
    x += get_global_id(0);
    {"".join(f"const float16 v{i} = x[{256 * i}];" for i in TILES)}
    barrier(CLK_GLOBAL_MEM_FENCE);
    {"".join(f"x[{256 * i + 1}] = v{i};" for i in TILES)}
}}
__kernel void indexes(__global float *x, __global const int *at, int count) {{
    float table[1000];
    for (int i = 0; i < count; i++) {{ table[i] = x[i + get_global_id(0)]; }}
    x[get_global_id(0)] = table[at[get_global_id(0)]];
}}
"""


def sharing(name, floats_per_item):
    return f"""
__kernel void {name}(__global float *x, __global const int *at) {{
    __local float shared[{floats_per_item} * GROUP_LIMIT];
    shared[at[get_local_id(0)]] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = shared[get_local_id(0)];
}}
"""


def check(folder, source, options=OPTIONS):
    (folder / "0.cl").write_text(f'// {options}\n#line 1 "bad.cl"\n{source}')
    command = [sys.executable, ROOT / "scripts/kernels/check.py", folder]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def faults(folder, source, options=OPTIONS):
    done = check(folder, source, options)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    done = check(tmp_path_factory.mktemp("good"), GOOD + sharing("fits", 32))
    assert done.returncode == 0, done.stderr
    names = done.stdout.partition("build for ")[2].strip().split(", ")
    assert {"AMD gfx90a", "AMD gfx1030", "Intel dg2", "Intel tgllp"} <= set(names)
    return set(names)


def test_each_broken_rule_is_reported_at_its_line(tmp_path):
    shared = '#line 1 "compute/inline.cl"\n' + (ROOT / "cl/compute/inline.cl").read_text()
    source = shared + '#line 1 "rules.cl"\n' + RULES
    reported = re.findall(r"(?m)^rules\.cl:(\d+): (.*)", faults(tmp_path, source))
    expected = {str(n): line.split("// ")[1] for n, line in enumerate(RULES.split("\n"), 1) if "// " in line}
    assert {line for line, _ in reported} == set(expected)
    assert all(expected[line] in message for line, message in reported), reported


def test_the_cpu_form_keeps_the_rules_at_every_width(tmp_path):
    source = "#if VECTOR_WIDTH == 16\n__constant double wide = 1;\n#endif\n" + GOOD
    (tmp_path / "1.cl").write_text(f"// {OPTIONS.replace('CPU_FORM=0', 'CPU_FORM=1')}\n{source}")
    assert faults(tmp_path, GOOD).startswith("1.cl:3: double precision")


@pytest.mark.parametrize("flag", ["-cl-fast-relaxed-math", "-cl-mad-enable"])
def test_a_fast_math_flag_is_refused(tmp_path, flag):
    assert f"option {flag} is not allowed" in faults(tmp_path, GOOD, f"{OPTIONS} {flag}")


def test_a_warning_fails(tmp_path):
    assert "unused variable" in faults(tmp_path, "__kernel void idle(void) { int unused; }\n")


def test_an_extension_of_clang_fails(tmp_path):
    assert "variadic macros" in faults(tmp_path, "#define ALL(...) __VA_ARGS__\n" + GOOD).partition("\n\n")[0]


def test_an_error_fails_on_each_compiler(tmp_path, targets):
    reports = faults(tmp_path, "__kernel void wrong(__global int *x) { *x = missing; }\n")
    named = re.findall(r"(?s)does not build for ([\w ]+) with(.*?)(?=does not build|\Z)", reports)
    assert {target for target, log in named if "'missing'" in log} == targets | {"SPIR"}


def test_spills_and_local_memory_fail_on_each_compiler(tmp_path, targets):
    reports = faults(tmp_path, GOOD + SPILLS + sharing("too_large", 33))
    found = set(re.findall(r"bad\.cl: (\w+) on ([\w ]+) (spills to|takes 33792 bytes)", reports))
    kinds = {"spills": "spills to", "indexes": "spills to", "too_large": "takes 33792 bytes"}
    assert found == {(kernel, target, kind) for kernel, kind in kinds.items() for target in targets}


def test_an_empty_recording_fails(tmp_path):
    assert "holds no program in the GPU form" in faults(tmp_path, GOOD, "-DCPU_FORM=1")
