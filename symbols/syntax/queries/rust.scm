[(identifier) (field_identifier) (shorthand_field_identifier)] @name
(type_identifier) @name.type
[(line_comment) (block_comment)] @comment
(attribute_item) @decoration
(use_declaration) @import
(lifetime (identifier) @skip)
(label (identifier) @skip)

; Uses

(call_expression
  function: [
    (identifier) @call
    (field_expression field: (_) @call)
    (scoped_identifier name: (_) @call)
    (generic_function
      function: [
        (identifier) @call
        (field_expression field: (_) @call)
        (scoped_identifier name: (_) @call)
      ])
  ])
(macro_invocation macro: [(identifier) @macro (scoped_identifier name: (_) @macro)])
(scoped_identifier path: [(identifier) @type (scoped_identifier name: (_) @type)])
(scoped_type_identifier path: [(identifier) @type (scoped_identifier name: (_) @type)])
(field_expression value: (_) @receiver field: (field_identifier) @member)
(scoped_identifier path: (_) @receiver name: (identifier) @path)
(scoped_type_identifier path: (_) @receiver name: (_) @path)
(field_initializer field: (field_identifier) @member)
(field_pattern name: (field_identifier) @member)
(type_binding name: (_) @member)
(attribute . (identifier) @label)

; Macro arguments are bare tokens, whose roles only their punctuation tells.
(macro_invocation (token_tree) @tokens)
(macro_rule right: (_) @tokens)
(token_tree (self) @receiver . ".")

; Definitions

(mod_item name: (_) @definition.module) @extent
(mod_item body: (_) @body @members)
(mod_item !body) @declaration
(struct_item name: (_) @definition.struct) @extent @members
(struct_item body: (field_declaration_list) @body)
(union_item name: (_) @definition.struct body: (_) @body) @extent @members
(enum_item name: (_) @definition.enum body: (_) @body) @extent @members
(enum_variant name: (_) @definition.enum_member) @extent
(field_declaration name: (_) @definition.field) @extent
(trait_item name: (_) @definition.interface body: (_) @body) @extent @members
(trait_item bounds: (trait_bounds [(type_identifier) (scoped_type_identifier) (generic_type)] @supertype))
(impl_item) @extent @members
(impl_item body: (_) @body)
(impl_item trait: (_) @supertype)
(impl_item
  type: [
    (type_identifier) @definition.implementation
    (primitive_type) @definition.implementation
    (scoped_type_identifier name: (_) @definition.implementation)
    (generic_type
      type: [
        (type_identifier) @definition.implementation
        (scoped_type_identifier name: (_) @definition.implementation)
      ])
    (reference_type
      type: [
        (type_identifier) @definition.implementation
        (primitive_type) @definition.implementation
        (generic_type type: (type_identifier) @definition.implementation)
      ])
  ])
(function_item name: (identifier) @definition.function body: (_) @body) @extent @scope
(function_signature_item name: (identifier) @definition.function) @extent @scope
(foreign_mod_item (declaration_list (function_signature_item) @declaration))
(type_item name: (_) @definition.type) @extent @members
(associated_type name: (_) @definition.type) @extent
(const_item name: (_) @definition.constant) @extent
(static_item name: (_) @definition.variable) @extent
(macro_definition name: (_) @definition.macro . _ @body) @extent

; Locals. A capitalised name in a pattern is a variant or a constant.

[(block) (closure_expression) (match_arm) (if_expression) (while_expression) (for_expression)] @scope
[(let_declaration) (let_condition) (parameter)] @binder
(for_expression value: (_) @opening)
([
  (let_declaration pattern: (identifier) @local)
  (let_condition pattern: (identifier) @local)
  (parameter pattern: (identifier) @local)
  (for_expression pattern: (identifier) @local)
  (closure_parameters (identifier) @local)
  (match_pattern . (identifier) @local)
  (tuple_pattern (identifier) @local)
  (tuple_struct_pattern "(" (identifier) @local)
  (slice_pattern (identifier) @local)
  (or_pattern (identifier) @local)
  (ref_pattern (identifier) @local)
  (mut_pattern (identifier) @local)
  (reference_pattern (identifier) @local)
  (captured_pattern . (identifier) @local)
  (field_pattern pattern: (identifier) @local)
  (field_pattern name: (shorthand_field_identifier) @local)
] (#not-match? @local "^[A-Z]"))
(type_parameter name: (_) @local.type)
(const_parameter name: (_) @local)

(parameter
  pattern: (identifier)
  type: [
    (type_identifier) @hint
    (generic_type) @hint
    (reference_type type: [(type_identifier) (generic_type)] @hint)
  ])
(let_declaration pattern: (identifier) type: [(type_identifier) (generic_type)] @hint)
(let_declaration pattern: (identifier) value: (struct_expression name: (_) @hint))
