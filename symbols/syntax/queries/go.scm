[(identifier) (field_identifier) (package_identifier)] @name
(type_identifier) @name.type
(comment) @comment
(package_clause (package_identifier) @package @skip)
(import_spec) @import

; Uses

(call_expression
  function: [
    (identifier) @call
    (selector_expression field: (_) @call)
    (index_expression operand: (identifier) @call)
  ])
(selector_expression operand: (_) @receiver field: (_) @member)
(qualified_type package: (_) @receiver name: (_) @member)
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type)]
  body: (literal_value (keyed_element key: (literal_element (identifier) @key))))
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @literal.type) @literal
; With its type left out, a literal is far more often a struct than a map.
(literal_element (literal_value (keyed_element key: (literal_element (identifier) @member))))

; Definitions

(function_declaration name: (_) @definition.function) @extent @scope
(function_declaration body: (_) @body)
(function_declaration !body) @declaration
(method_declaration name: (_) @definition.method) @extent @scope
(method_declaration body: (_) @body)
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [(type_identifier) @owner (generic_type) @owner (pointer_type (_) @owner)])))

(type_declaration "type" . [(type_spec) (type_alias)]) @wrapper
(const_declaration "const" . (const_spec)) @wrapper
(var_declaration "var" . (var_spec)) @wrapper
(type_alias name: (_) @definition.type) @extent
(type_spec name: (_) @definition.type) @extent @members
(type_spec name: (_) @definition.struct type: (struct_type (field_declaration_list) @body))
(type_spec name: (_) @definition.interface type: (interface_type "{" @body))
(field_declaration name: (_) @definition.field) @extent
(field_declaration !name type: (_) @supertype)
(method_elem name: (_) @definition.method) @extent @scope
(interface_type (type_elem . [(type_identifier) (qualified_type) (generic_type)] @supertype .))
(const_spec) @extent @binder
(const_spec (identifier) @definition.constant)
(var_spec) @extent @binder
(var_spec (identifier) @definition.variable)

; Locals

[
  (block)
  (func_literal)
  (function_type)
  (if_statement)
  (for_statement)
  (expression_switch_statement)
  (type_switch_statement)
  (expression_case)
  (type_case)
  (default_case)
  (communication_case)
] @scope
[(short_var_declaration) (range_clause) (receive_statement) (parameter_declaration)] @binder
(parameter_declaration (identifier) @local)
(variadic_parameter_declaration name: (_) @local)
(type_parameter_declaration (identifier) @local.type)
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [
        (generic_type (type_arguments (type_elem (type_identifier) @local.type)))
        (pointer_type (generic_type (type_arguments (type_elem (type_identifier) @local.type))))
      ])))
(short_var_declaration left: (expression_list (identifier) @local))
(range_clause left: (expression_list (identifier) @local) ":=")
(receive_statement left: (expression_list (identifier) @local) ":=")
(type_switch_statement alias: (expression_list (identifier) @local))
(type_switch_statement "{" @opening)

(parameter_declaration
  type: [(type_identifier) @hint (qualified_type) @hint (generic_type) @hint (pointer_type (_) @hint)])
(var_spec type: [(type_identifier) @hint (qualified_type) @hint (pointer_type (_) @hint)])
(short_var_declaration
  right: (expression_list
    .
    [
      (composite_literal type: [(type_identifier) (qualified_type)] @hint)
      (unary_expression (composite_literal type: [(type_identifier) (qualified_type)] @hint))
    ]
    .))
