; What C and C++ share. A name is defined wherever it is the innermost declarator, so the patterns
; need not spell out the pointers and arrays around it.

[(identifier) (field_identifier)] @name
(type_identifier) @name.type
(comment) @comment
(preproc_include) @import

; Uses

(call_expression function: [(identifier) @call (field_expression field: (field_identifier) @call)])
(field_expression argument: (_) @receiver field: (field_identifier) @member)
(field_designator (field_identifier) @member)
(initializer_pair designator: (field_identifier) @member)
(offsetof_expression member: (_) @member)
(struct_specifier name: (type_identifier) @tag)
(union_specifier name: (type_identifier) @tag)
(enum_specifier name: (type_identifier) @tag)

; Definitions

(preproc_def name: (_) @definition.macro) @extent
(preproc_def value: (_) @macro_body)
(preproc_function_def name: (_) @definition.macro) @extent @scope
(preproc_function_def value: (_) @macro_body @body)
(preproc_params (identifier) @local)

(function_definition) @extent @scope
(function_definition body: (_) @body)
(function_definition (storage_class_specifier "static")) @static
(declaration) @extent.prototype @binder
(declaration (storage_class_specifier "static")) @static
(declaration (storage_class_specifier "extern")) @declaration
(function_declarator declarator: (identifier) @definition.function)
(function_declarator declarator: (parenthesized_declarator (identifier) @definition.function))
(declaration declarator: (identifier) @definition.variable)
(init_declarator declarator: (identifier) @definition.variable)
(init_declarator value: (initializer_list) @body)

(type_definition) @extent
(type_definition declarator: [(type_identifier) (primitive_type)] @definition.type)
(function_declarator declarator: (type_identifier) @definition.type)
(parenthesized_declarator (type_identifier) @definition.type)
(field_declaration) @extent.prototype
(field_declaration declarator: (field_identifier) @definition.field)
(function_declarator declarator: (field_identifier) @definition.method)
(pointer_declarator
  declarator: [
    (identifier) @definition.variable
    (field_identifier) @definition.field
    (type_identifier) @definition.type
  ])
(array_declarator
  declarator: [
    (identifier) @definition.variable
    (field_identifier) @definition.field
    (type_identifier) @definition.type
  ])
(attributed_declarator . [(identifier) @definition.variable (field_identifier) @definition.field])

(struct_specifier name: (_) @definition.struct body: (_) @body) @extent
(union_specifier name: (_) @definition.struct body: (_) @body) @extent
(enum_specifier name: (_) @definition.enum body: (_) @body) @extent
(enumerator name: (_) @definition.enum_member) @extent

; Locals

[(compound_statement) (for_statement)] @scope
(function_declarator parameters: (_) @parameters)
(parameter_declaration) @binder
(parameter_declaration declarator: (identifier) @local)
(declaration
  type: [(type_identifier) @hint (struct_specifier name: (_) @hint) (union_specifier name: (_) @hint)])
(parameter_declaration
  type: [(type_identifier) @hint (struct_specifier name: (_) @hint) (union_specifier name: (_) @hint)])
