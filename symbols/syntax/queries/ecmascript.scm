; What JavaScript and TypeScript share.

[
  (identifier)
  (property_identifier)
  (private_property_identifier)
  (shorthand_property_identifier)
  (shorthand_property_identifier_pattern)
] @name
(comment) @comment
(decorator) @decoration

(import_statement) @import
(export_statement source: (string)) @import
(export_statement (export_clause (export_specifier alias: (_)) @export) !source)
(variable_declarator
  value: [
    (call_expression function: (identifier) @_require arguments: (arguments . (string) .))
    (member_expression
      object: (call_expression function: (identifier) @_require arguments: (arguments . (string) .)))
  ]
  (#eq? @_require "require")) @import

; Uses

(call_expression function: [(identifier) @call (member_expression property: (_) @call)])
(new_expression constructor: [(identifier) @call (member_expression property: (_) @call)])
(member_expression object: (_) @receiver property: (_) @member)
(pair key: (property_identifier) @member)
(pair_pattern key: (property_identifier) @member)
(export_specifier alias: (identifier) @label)

; Definitions

(export_statement declaration: (_)) @wrapper
(lexical_declaration . (variable_declarator) .) @wrapper
(variable_declaration . (variable_declarator) .) @wrapper

(class_declaration name: (_) @definition.class body: (_) @body) @extent @members
(class) @members
(export_statement value: (class name: (_) @definition.class body: (_) @body) @extent)
(function_declaration name: (identifier) @definition.function body: (_) @body) @extent @scope.function
(generator_function_declaration
  name: (identifier) @definition.function
  body: (_) @body) @extent @scope.function
(method_definition) @scope.function
(method_definition
  name: [(property_identifier) (private_property_identifier)] @definition.method
  body: (_) @body) @extent
(method_definition ["get" "set"]) @property
(method_definition name: (private_property_identifier)) @private

(variable_declarator) @extent @binder
(variable_declarator name: (identifier) @definition.variable)
(lexical_declaration "const" (variable_declarator name: (identifier) @definition.constant))
(variable_declarator
  name: (identifier) @definition.function
  value: [
    (arrow_function body: (_) @body)
    (function_expression body: (_) @body)
    (generator_function body: (_) @body)
  ])
(variable_declarator name: (identifier) @definition.class value: (class body: (_) @body))
(array_pattern (identifier) @definition.variable)
(rest_pattern (identifier) @definition.variable)
(assignment_pattern left: (identifier) @definition.variable)
(pair_pattern value: (identifier) @definition.variable)
(shorthand_property_identifier_pattern) @definition.variable
(assignment_expression left: [(array_pattern) (object_pattern)] @assigned)

(pair
  key: (property_identifier) @definition.method
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]) @extent
(pair
  key: (string . (string_fragment) @definition.method .)
  value: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
  (#match? @definition.method "^[\\w$]+$")) @extent
(arguments (function_expression name: (identifier) @definition.function body: (_) @body) @extent)
(return_statement
  (function_expression name: (identifier) @definition.function body: (_) @body) @extent)
(function_expression name: (identifier) @label)
(export_statement
  (lexical_declaration
    (variable_declarator value: (object (pair key: (property_identifier) @definition.field) @extent))))
(assignment_expression
  left: (member_expression object: (this) property: (_) @definition.attribute)) @extent

; `Shape.prototype.area = function () {}` and `exports.area = ...`
(assignment_expression
  left: (member_expression
    object: [(identifier) (member_expression)] @owner
    property: (_) @definition.function)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
  (#not-match? @owner "^(this|(module\\.)?exports$|module$|window$|globalThis$)")) @extent
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @definition.function)
  right: [(arrow_function body: (_) @body) (function_expression body: (_) @body)]
  (#any-of? @_exports "exports" "module.exports" "window" "globalThis")) @extent
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @definition.field)
  right: [(object) (array) (string) (number) (call_expression) (new_expression) (class)]
  (#any-of? @_exports "exports" "module.exports")) @extent
(assignment_expression
  left: (member_expression) @_exports
  right: [
    (function_expression name: (identifier) @definition.function body: (_) @body)
    (class name: (_) @definition.class body: (_) @body)
  ] @extent
  (#eq? @_exports "module.exports"))

; Locals

[(arrow_function) (function_expression) (generator_function)] @scope.function
[(for_statement) (for_in_statement) (catch_clause) (switch_body)] @scope
(statement_block) @scope
(arrow_function parameter: (identifier) @local)
(catch_clause parameter: (identifier) @local)
(for_in_statement kind: _ left: (identifier) @local)
(statement_block (variable_declaration (variable_declarator name: (identifier) @local.function)))
(for_statement (variable_declaration (variable_declarator name: (identifier) @local.function)))
(variable_declarator name: (identifier) value: (new_expression constructor: (_) @hint))
