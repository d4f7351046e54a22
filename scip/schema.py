"""The SCIP messages that Waypost uses, by field number, built when this module is imported.

A generated module would tie us to one protobuf version, so the table below is the schema, and
schema.pyi gives it types. It differs from the specification in ways that the wire cannot see:
a `string` is declared as bytes, since one invalid string would reject its whole document, and
an enum as an integer. Fields that are not listed are skipped.
"""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {"bool": _Field.TYPE_BOOL, "bytes": _Field.TYPE_BYTES, "int": _Field.TYPE_INT32}
_MESSAGES = {
    "Index": {
        1: "Metadata metadata",
        2: "Document[] documents",
    },
    "Metadata": {
        1: "int version",
        2: "ToolInfo tool_info",
        3: "bytes project_root",
        4: "int text_document_encoding",
    },
    "ToolInfo": {1: "bytes name", 2: "bytes version", 3: "bytes[] arguments"},
    "Document": {
        1: "bytes relative_path",
        2: "Occurrence[] occurrences",
        3: "SymbolInformation[] symbols",
        4: "bytes language",
        5: "bytes text",
        6: "int position_encoding",
    },
    "Occurrence": {
        1: "int[] range",
        2: "bytes symbol",
        3: "int symbol_roles",
        4: "bytes[] override_documentation",
        5: "int syntax_kind",
        7: "int[] enclosing_range",
        8: "SingleLineRange single_line_range",
        9: "MultiLineRange multi_line_range",
        10: "SingleLineRange single_line_enclosing_range",
        11: "MultiLineRange multi_line_enclosing_range",
    },
    "SingleLineRange": {1: "int line", 2: "int start_character", 3: "int end_character"},
    "MultiLineRange": {
        1: "int start_line",
        2: "int start_character",
        3: "int end_line",
        4: "int end_character",
    },
    "SymbolInformation": {
        1: "bytes symbol",
        3: "bytes[] documentation",
        4: "Relationship[] relationships",
        5: "int kind",
        6: "bytes display_name",
        7: "Signature signature_documentation",
        8: "bytes enclosing_symbol",
    },
    "Signature": {2: "Occurrence[] occurrences", 4: "bytes language", 5: "bytes text"},
    "Relationship": {
        1: "bytes symbol",
        2: "bool is_reference",
        3: "bool is_implementation",
        4: "bool is_type_definition",
        5: "bool is_definition",
    },
}


def _classes() -> dict[str, type]:
    file = descriptor_pb2.FileDescriptorProto(name="scip.proto", package="scip", syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in fields.items():
            kind, name = declaration.split()
            label = _Field.LABEL_REPEATED if kind.endswith("[]") else _Field.LABEL_OPTIONAL
            kind = kind.removesuffix("[]")
            field = message.field.add(name=name, number=number, label=label)
            field.type = _SCALARS.get(kind, _Field.TYPE_MESSAGE)
            if kind not in _SCALARS:
                field.type_name = f".scip.{kind}"
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"scip.{name}"))
        for name in _MESSAGES
    }


globals().update(_classes())
