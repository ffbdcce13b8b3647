"""Generates the modules of the Python package that mirror the public C headers.

_ffi.py holds the cffi declarations, and structs.py a dataclass and a member table for each struct.
The length of an array member comes from its comment, as in `/* [row][column] */` for row_count and
column_count, or else from its name, as in `frequencies` and frequency_count.

Usage: generate_bindings.py INCLUDE_DIRECTORY OUTPUT_DIRECTORY [C_COMPILER]
"""

from __future__ import annotations

import ast
import contextlib
import keyword
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import cffi

COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
SCALAR_ANNOTATIONS = {"bool": "bool", "int": "int", "float": "float", "text": "str", "enum": "str"}
# Structs that the package converts to another type than their dataclass.
STRUCT_ANNOTATIONS = {
    "dn_traces": "list[_trace.Trace]",
    "dn_label": "_trace.Label",
    "dn_error": "str | None",
}


# Arrays whose length follows from neither their comment nor their name.
SHAPES = {"dn_trace.pulse_widths": ("length",)}


class Declaration(NamedTuple):
    """What the compiler discards of a member's declaration."""

    comment: str = ""
    extent: str = ""  # the text between the brackets of an array
    is_const: bool = False


def run_preprocessor(headers: list[Path], include_directory: Path, compiler: str) -> str:
    """Returns the declarations and macros of `headers`, without those of any system header."""
    with tempfile.TemporaryDirectory() as stub_directory:
        for header in include_directory.rglob("*.h"):
            for name in re.findall(r"#include <(.+)>", header.read_text("utf-8")):
                Path(stub_directory, name).parent.mkdir(exist_ok=True)
                Path(stub_directory, name).touch()
        flags = ["-E", "-P", "-dD", "-nostdinc", "-D__attribute__(x)="]
        return subprocess.run(
            [compiler, *flags, f"-I{stub_directory}", f"-I{include_directory}", "-xc", "-"],
            input="".join(f'#include "{header}"\n' for header in headers),
            stdout=subprocess.PIPE,
            encoding="utf-8",
            check=True,
        ).stdout


def remove_inline_functions(source: str) -> str:
    while match := re.search(r"\bstatic\b[^;{]*\{", source):
        end, depth = match.end(), 1
        while depth:
            depth += {"{": 1, "}": -1}.get(source[end], 0)
            end += 1
        source = source[: match.start()] + source[end:]
    return source


def find_literal_macros(source: str) -> dict[str, Any]:
    macros = {}
    for name, text in re.findall(r"^#define (DN_\w+) (.+)$", source, re.MULTILINE):
        with contextlib.suppress(ValueError, SyntaxError):
            macros[name] = ast.literal_eval(text)
    return macros


def clean_comment(comment: str) -> str:
    return " ".join(re.sub(r"^/\*|\*/$|\n\s*\*(?!/)", " ", comment).split())


def parse_declarations(text: str) -> dict[str, dict[str, Declaration]]:
    """Returns the declarations by struct and member name. The struct's own has the name ""."""
    structs = {}
    body_pattern = r"typedef struct(?: \w+)? \{(?:([^\n]*)|(\n.*?\n))\} (\w+);"
    for comment, line, lines, name in re.findall(rf"({COMMENT}\n)?{body_pattern}", text, re.S):
        members = {"": Declaration(clean_comment(comment.strip()))}
        member_pattern = rf"\s*((?:{COMMENT}\s*)*)([^;/]+);[ ]*({COMMENT})?"
        for leading, code, trailing in re.findall(member_pattern, line or lines):
            comments = [*re.findall(COMMENT, leading)[-1:], trailing]
            comment = " ".join(map(clean_comment, comments)).strip()
            for member, extent in re.findall(r"(\w+)(?:\[([^\]]*)\])?(?:\[.*?\])*\s*(?:,|$)", code):
                members[member] = Declaration(comment, extent, code.startswith("const "))
        structs[name] = members
    return structs


def list_choices(enum: Any) -> dict[str, int]:
    """Names the enumerators without their common prefix, such as "verilog-a"."""
    values = sorted(enum.relements.items(), key=lambda item: item[1])
    if values[-1][0].endswith("_COUNT"):
        values.pop()
    words = [name.lower().split("_") for name, _ in values]
    prefix_length = len(os.path.commonprefix([parts[:-1] for parts in words]))
    names = ("-".join(parts[prefix_length:]) for parts in words)
    return {name: value for name, (_, value) in zip(names, values)}


def get_count_name(array_name: str) -> str:
    singular = array_name
    for suffix, replacement in (("ies", "y"), ("axes", "axis"), ("ndices", "ndex"), ("s", "")):
        if array_name.endswith(suffix):
            singular = array_name.removesuffix(suffix) + replacement
            break
    return f"{singular}_count"


def get_class_name(struct_name: str) -> str:
    return struct_name.removeprefix("dn_").title().replace("_", "")


def format_member(member: dict[str, Any]) -> str:
    return f"        Member({', '.join(f'{key}={value!r}' for key, value in member.items())}),\n"


class Generator:
    def __init__(self, ffi: cffi.FFI, declarations: dict[str, dict[str, Declaration]]) -> None:
        self.declarations = declarations
        types = {name: ffi.typeof(name) for name in ffi.list_types()[0] if name.startswith("dn_")}
        self.type_names = {ctype: name for name, ctype in types.items()}
        self.enums = {name: ctype for name, ctype in types.items() if ctype.kind == "enum"}
        self.structs: dict[str, list[dict[str, Any]]] = {}
        for name, ctype in types.items():
            if ctype.kind == "struct" and ctype.fields and name not in self.structs:
                self.add_struct(name, ctype, declarations.get(name, {}))

    def add_struct(self, name: str, ctype: Any, declarations: dict[str, Declaration]) -> None:
        self.structs[name] = []
        sibling_names = [member for member, _ in ctype.fields]
        for member, field in ctype.fields:
            declaration = declarations.get(member, Declaration())
            element, layout = self.describe_layout(member, field.type, declaration, sibling_names)
            if shape := SHAPES.get(f"{name}.{member}"):
                element, layout = field.type.item, {"shape": shape}
            if element.kind == "struct" and element not in self.type_names:
                self.type_names[element] = f"{name}_{member}"
                self.add_struct(f"{name}_{member}", element, declarations)
            kind, type_name = self.classify_type(element)
            self.structs[name].append(
                {"name": member, "kind": kind, "type_name": type_name, **layout}
                | {"is_const": declaration.is_const, "comment": declaration.comment}
            )

    def describe_layout(
        self, name: str, ctype: Any, declaration: Declaration, sibling_names: list[str]
    ) -> tuple[Any, dict[str, Any]]:
        """Returns the element type and the dimensions of an array, or `ctype` for a scalar."""
        if ctype.kind not in ("array", "pointer") or ctype.item.cname in ("char", "void"):
            return ctype, {}
        annotation = re.search(r"(\[[a-z_ ]+\])+", declaration.comment)
        words = re.findall(r"\[(.*?)\]", annotation[0].replace(" ", "_")) if annotation else []
        shape = tuple(
            word if word.endswith(("count", "length")) else f"{word}_count" for word in words
        )
        count_names = [count for count in (get_count_name(name), "count") if count in sibling_names]
        if ctype.kind == "pointer":
            is_opaque = ctype.item.kind == "struct" and not ctype.item.fields
            shape = () if is_opaque else shape or tuple(count_names[:1])
            return (ctype.item, {"shape": shape}) if shape else (ctype, {})
        for enum_name, enum in self.enums.items():
            if (
                not shape
                and get_count_name(name) not in sibling_names
                and declaration.extent in enum.relements
            ):
                return ctype.item, {"capacity": ctype.length, "key_enum": enum_name}
        shape = shape or (*count_names, get_count_name(name))
        return ctype.item, {"capacity": ctype.length, "shape": shape[:1]}

    def classify_type(self, ctype: Any) -> tuple[str, str]:
        if ctype.kind == "primitive":
            kinds = {"_Bool": "bool", "double": "float", "float": "float"}
            return kinds.get(ctype.cname, "int"), ctype.cname
        if ctype.kind in ("enum", "struct") and ctype in self.type_names:
            return ctype.kind, self.type_names[ctype]
        if ctype.kind in ("array", "pointer") and ctype.item.cname == "char":
            return "text", "char"
        if ctype.kind == "pointer" and ctype.item.kind == "struct":
            return "pointer", self.type_names.get(ctype.item, "")
        return "other", ""

    def format_annotation(self, member: dict[str, Any]) -> str | None:
        """Returns None for a member that the struct's dataclass omits."""
        kind, type_name = member["kind"], member["type_name"]
        if keyword.iskeyword(member["name"]) or type_name == "dn_arena":
            return None
        if kind == "struct":
            element = STRUCT_ANNOTATIONS.get(type_name, get_class_name(type_name))
        elif kind in SCALAR_ANNOTATIONS:
            element = SCALAR_ANNOTATIONS[kind]
        else:
            return None
        if "key_enum" in member:
            return f"Mapping[str, {element}]"
        if "shape" in member:
            return "NDArray[Any]" if kind in ("bool", "int", "float") else f"Sequence[{element}]"
        return element

    def format_class(self, name: str) -> str:
        members = [(member, self.format_annotation(member)) for member in self.structs[name]]
        comment = self.declarations.get(name, {}).get("", Declaration()).comment
        docstring = f"The C struct {name}. {comment}\n" + "".join(
            f"\n{member['name']}: {member['comment']}"
            for member, annotation in members
            if annotation and member["comment"]
        )
        fields = [f"    {member['name']}: {text}\n" for member, text in members if text]
        return (
            f"@dataclass(eq=False, repr=False)\nclass {get_class_name(name)}(Record):\n"
            f"    {docstring!r}\n    _struct_name = {name!r}\n{''.join(fields)}\n\n"
        )

    def format_module(self, macros: dict[str, Any]) -> str:
        choices = {name: list_choices(enum) for name, enum in self.enums.items()}
        members = "".join(
            f"    {name!r}: [\n{''.join(map(format_member, members))}    ],\n"
            for name, members in self.structs.items()
        )
        return (
            '"""The structs of the C API, as dataclasses. Generated from its headers."""\n\n'
            "from __future__ import annotations\n\nfrom dataclasses import dataclass\n"
            "from typing import TYPE_CHECKING, Any\n\nfrom ._record import Member, Record\n\n"
            "if TYPE_CHECKING:\n    from collections.abc import Mapping, Sequence\n\n"
            "    from numpy.typing import NDArray\n\n"
            "    from . import _trace\n\n"
            f"MACROS: dict[str, Any] = {macros!r}\n"
            f"CHOICES: dict[str, dict[str, int]] = {choices!r}\n"
            f"MEMBERS: dict[str, list[Member]] = {{\n{members}}}\n\n\n"
            + "".join(self.format_class(name) for name in self.structs)
        )


def generate_bindings(include_directory: Path, output_directory: Path, compiler: str) -> None:
    headers = sorted(
        path for path in include_directory.resolve().rglob("*.h") if path.parent.name != "util"
    )
    source = run_preprocessor(headers, include_directory.resolve(), compiler)
    ffi = cffi.FFI()
    ffi.cdef(remove_inline_functions(re.sub(r"^#.*$", "", source, flags=re.MULTILINE)))
    ffi.cdef("void omp_set_num_threads(int thread_count);")
    ffi.set_source("dynode._ffi", None)
    output_directory.mkdir(parents=True, exist_ok=True)
    with contextlib.redirect_stdout(None):
        ffi.emit_python_code(str(output_directory / "_ffi.py"))
    declarations = parse_declarations("\n".join(path.read_text("utf-8") for path in headers))
    module = Generator(ffi, declarations).format_module(find_literal_macros(source))
    (output_directory / "structs.py").write_text(module, "utf-8")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    generate_bindings(Path(sys.argv[1]), Path(sys.argv[2]), (*sys.argv[3:], "cc")[0])
