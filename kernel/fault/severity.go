package fault

import "maps"

// Severity says whether a diagnostic stops an application.
type Severity string

const (
	// SeverityError is for what cannot boot, or must fail or do harm when it runs.
	SeverityError Severity = "error"
	// SeverityWarning is for what can run, and is probably a mistake.
	SeverityWarning Severity = "warning"
	// SeverityTolerable is for what breaks a rule of the language, and can run. It is an error unless the
	// diagnostic is Tolerated.
	SeverityTolerable Severity = "tolerable"
)

// Severities returns the severity of each code that the compiler and the analysis report.
func Severities() map[string]Severity { return maps.Clone(severities) }

// severities alone decides what stops an application. Any other code, such as that of a cancelled
// compilation, is an error. docs/diagnostics.md explains each, and a test keeps the two in step.
var severities = map[string]Severity{
	// Loading
	"MANIFEST_LOAD_FAILED":          SeverityError,
	"MANIFEST_PARSE_FAILED":         SeverityError,
	"ERR_LIMIT_EXCEEDED":            SeverityError,
	"ERR_CIRCULAR_DEPENDENCY":       SeverityError,
	"IMPORT_UNRESOLVED":             SeverityError,
	"INVALID_IMPORT_SOURCE":         SeverityError,
	"INVALID_IMPORT_TARGET":         SeverityError,
	"DUPLICATE_IMPORT_ALIAS":        SeverityError,
	"MODULE_VERSION_CONFLICT":       SeverityError,
	"MODULE_VERSION_HOISTED":        SeverityWarning,
	"MODULE_REQUIRES_NEWER_RUNTIME": SeverityError,
	"REQUIRES_INVALID":              SeverityTolerable,
	"INVALID_EXPORT":                SeverityError,
	"EXPORT_UNRESOLVED":             SeverityWarning,
	"IMPORT_ALIAS_BORROWED":         SeverityWarning,
	"IMPORT_INPUT_MISSING":          SeverityError,
	"LIBRARY_ENV_KEY_REJECTED":      SeverityError,
	"UNKNOWN_ENGINE":                SeverityError,
	"INCLUDE_PATH_INVALID":          SeverityError,
	"INCLUDE_PATH_ESCAPES_MODULE":   SeverityError,
	"INCLUDE_OUTSIDE_RESOURCE":      SeverityError,
	"ERR_INCLUDE_FILE_NOT_FOUND":    SeverityError,
	"ERR_INCLUDE_UNREADABLE":        SeverityError,
	"ERR_INCLUDE_FILE_TOO_LARGE":    SeverityError,
	"MODULE_PATH_INVALID":           SeverityError,
	"MODULE_PATH_ESCAPES_MODULE":    SeverityError,
	"MODULE_PATH_OUTSIDE_RESOURCE":  SeverityError,
	"MODULE_PATH_NOT_FOUND":         SeverityError,

	// Names and metadata
	"MISSING_KIND_OR_NAME":               SeverityError,
	"DUPLICATE_RESOURCE_NAME":            SeverityError,
	"DUPLICATE_SCHEMA_ID":                SeverityTolerable,
	"INVALID_NAME":                       SeverityTolerable,
	"INVALID_TYPE_NAME":                  SeverityTolerable,
	"NAME_CASE_CONVENTION":               SeverityWarning,
	"UNUSED_DECLARATION":                 SeverityWarning,
	"DEFAULT_INVALID":                    SeverityWarning,
	"METADATA_UNKNOWN_FIELD":             SeverityWarning,
	"METADATA_INVALID_TYPE":              SeverityWarning,
	"INVALID_DEPRECATION":                SeverityWarning,
	"DEPRECATION_REPLACEMENT_UNRESOLVED": SeverityWarning,

	// Resources and references
	"UNDEFINED_KIND":               SeverityError,
	"KIND_NOT_EXPORTED":            SeverityError,
	"ERR_CONTROLLER_NOT_FOUND":     SeverityError,
	"RESOURCE_INVALID":             SeverityError,
	"SCRIPT_INVALID":               SeverityWarning,
	"SCHEMA_VIOLATION":             SeverityError,
	"URL_INVALID":                  SeverityError,
	"HOST_PATH_RELATIVE":           SeverityError,
	"DEPENDENT_SCHEMA_MISMATCH":    SeverityTolerable,
	"UNRESOLVED_REFERENCE":         SeverityError,
	"INVALID_REFERENCE_FORM":       SeverityTolerable,
	"INVALID_REFERENCE":            SeverityError,
	"REFERENCE_KIND_MISMATCH":      SeverityError,
	"REFERENCE_KIND_DOUBTFUL":      SeverityWarning,
	"SCOPE_ENTRY_NOT_INLINE":       SeverityError,
	"RESOURCE_RULE_VIOLATED":       SeverityTolerable,
	"REFERRER_RULE_VIOLATED":       SeverityTolerable,
	"RESOURCE_RULE_SKIPPED":        SeverityWarning,
	"REFERRER_RULE_SKIPPED":        SeverityWarning,
	"INVALID_REDACTION_PATH":       SeverityError,
	"LOG_SINK_ON_FULL_UNSUPPORTED": SeverityTolerable,

	// Modules
	"SQL_BEFORE_MIGRATIONS_RENAMED": SeverityWarning,

	// Expressions
	"CEL_SYNTAX_ERROR":                      SeverityError,
	"DEPRECATED_UNTAGGED_INTERPOLATION":     SeverityWarning,
	"UNTAGGED_INTERPOLATION":                SeverityError,
	"CEL_IN_NON_EVAL_FIELD":                 SeverityTolerable,
	"CEL_UNKNOWN_FIELD":                     SeverityError,
	"CEL_UNDECLARED_FIELD":                  SeverityWarning,
	"CEL_NULLABLE_ACCESS":                   SeverityTolerable,
	"CEL_UNKNOWN_FUNCTION":                  SeverityError,
	"CEL_WRONG_CALL_FORM":                   SeverityError,
	"CEL_TYPE_ERROR":                        SeverityError,
	"CEL_TYPE_DOUBTFUL":                     SeverityWarning,
	"INTERPOLATION_HOLE_NOT_CONVERTIBLE":    SeverityError,
	"SQL_PARAMETER_QUOTED":                  SeverityError,
	"SQL_INJECTION":                         SeverityError,
	"CEL_TYPE_ARGUMENT_MISMATCH":            SeverityTolerable,
	"CEL_NONDETERMINISTIC_IN_COMPILE_FIELD": SeverityWarning,
	"BINDING_CYCLE":                         SeverityError,
	"BINDING_NAME_RESERVED":                 SeverityTolerable,
	"BINDING_FIELD_AMBIGUOUS":               SeverityTolerable,
	"OBSERVED_STATE_IN_STARTUP_FIELD":       SeverityError,
	"OBSERVED_STATE_NEVER_RUN":              SeverityError,

	// Contracts and failures
	"CONTRACT_INPUTS_MISMATCH":           SeverityError,
	"CONTRACT_INPUTS_AT_RUN_SITE":        SeverityTolerable,
	"CONTRACT_SLOT_INPUTS_UNSATISFIABLE": SeverityTolerable,
	"CONTRACT_INPUTS_SCHEMA_FORM":        SeverityTolerable,
	"CONTRACT_TYPE_NOT_FOUND":            SeverityError,
	"SCHEMA_PROJECTION_FROM_UNRESOLVED":  SeverityError,
	"LIVE_VALUE_RETRIED":                 SeverityTolerable,
	"UNCOVERED_THROW_CODE":               SeverityTolerable,
	"UNDECLARED_THROW_CODE":              SeverityTolerable,
	"UNBOUNDED_UNION_NEEDS_CATCHALL":     SeverityTolerable,
	"CATCHALL_NOT_LAST":                  SeverityTolerable,

	// Execution zones
	"ZONE_REQUIREMENT_UNSATISFIED": SeverityError,
	"ZONE_REQUIREMENT_DEFERRED":    SeverityWarning,
	"ZONE_EXPORT_UNSATISFIABLE":    SeverityTolerable,
	"ZONE_ATTRIBUTE_MISSING":       SeverityTolerable,
	"ZONE_ATTRIBUTE_VIOLATED":      SeverityTolerable,

	// Kind definitions
	"SCHEMA_COMPILE_ERROR":              SeverityError,
	"SCHEMA_TYPE_REF_UNKNOWN_ALIAS":     SeverityError,
	"SCHEMA_TYPE_REF_UNRESOLVED":        SeverityError,
	"EXTENDS_MALFORMED":                 SeverityError,
	"EXTENDS_UNKNOWN_TARGET":            SeverityError,
	"EXTENDS_CAPABILITY_MISMATCH":       SeverityTolerable,
	"CAPABILITY_NOT_DECLARABLE":         SeverityTolerable,
	"CAPABILITY_SHADOWS_EXTENDS":        SeverityWarning,
	"CAPABILITY_UNKNOWN":                SeverityWarning,
	"UNUSED_KIND_INVALID":               SeverityWarning,
	"BASE_MISSING_REQUIRED":             SeverityError,
	"BASE_UNKNOWN_FIELD":                SeverityError,
	"BASE_SCHEMA_MISMATCH":              SeverityError,
	"CONTRACT_MISSING_MAPPING":          SeverityTolerable,
	"TEMPLATE_TARGET_MISMATCH":          SeverityError,
	"PROVIDER_MISSING_IMPLEMENTATION":   SeverityTolerable,
	"PROVIDE_ON_NON_PROVIDER":           SeverityTolerable,
	"MOUNT_ON_NON_MOUNT":                SeverityTolerable,
	"PROVIDE_DISPATCHER_CONFLICT":       SeverityTolerable,
	"MOUNT_DISPATCHER_CONFLICT":         SeverityTolerable,
	"PROVIDE_TARGET_UNKNOWN":            SeverityError,
	"MOUNT_TARGET_UNKNOWN":              SeverityError,
	"INVOKE_TARGET_UNKNOWN":             SeverityError,
	"RUN_TARGET_UNKNOWN":                SeverityError,
	"TEMPLATE_DISPATCH_UNKNOWN":         SeverityError,
	"DEPRECATED_TEMPLATE_DISPATCH_FORM": SeverityWarning,
	"TEMPLATE_TARGETS_INVALID":          SeverityError,
	"TEMPLATE_TARGET_UNKNOWN":           SeverityError,
	"TEMPLATE_TARGETS_CAPABILITY":       SeverityError,
	"TEMPLATE_TARGETS_WITH_RUN":         SeverityError,
	"PROVIDE_TARGET_NOT_INVOCABLE":      SeverityTolerable,
	"MOUNT_TARGET_NOT_MOUNTABLE":        SeverityTolerable,
	"PROVIDE_KIND_MISMATCH":             SeverityTolerable,
	"INHERIT_WITHOUT_STEP_CONTEXT":      SeverityError,
	"OBSERVED_STATE_REQUIRED_FORBIDDEN": SeverityError,

	// Annotations
	"X_TELO_REF_UNRESOLVED":              SeverityTolerable,
	"X_TELO_REF_MISSING_KIND":            SeverityTolerable,
	"X_TELO_REF_MISSING_USE":             SeverityTolerable,
	"X_TELO_REF_INVALID_USE":             SeverityTolerable,
	"X_TELO_REF_USE_CONFLICT":            SeverityTolerable,
	"X_TELO_REF_DYNAMIC_SELECTOR":        SeverityTolerable,
	"X_TELO_REF_LEGACY_IDENTITY":         SeverityWarning,
	"X_TELO_REF_SCALAR_TYPE":             SeverityWarning,
	"X_TELO_TYPE_UNKNOWN":                SeverityTolerable,
	"X_TELO_TYPE_ARGUMENT_UNKNOWN":       SeverityTolerable,
	"X_TELO_TYPE_ARGUMENT_INVALID":       SeverityTolerable,
	"X_TELO_TYPE_DEPRECATED":             SeverityWarning,
	"DEPRECATED_ELEMENT_FROM_ITEM_FIELD": SeverityWarning,
	"DEPRECATED_IMPLICIT_CAUGHT_MEMBER":  SeverityWarning,
	"INVALID_SCHEMA_FROM":                SeverityTolerable,
	"SCHEMA_FROM_MISSING_PATH":           SeverityTolerable,
	"SCHEMA_PROJECTION_INVALID":          SeverityTolerable,
	"SCHEMA_MAP_INCOMPLETE":              SeverityTolerable,
	"ZONE_ANNOTATION_INVALID":            SeverityTolerable,
	"ZONE_PROVIDER_UNRESOLVED":           SeverityTolerable,
	"ZONE_ATTRIBUTE_UNKNOWN":             SeverityTolerable,
	"ZONE_ATTRIBUTE_INCOMPLETE":          SeverityTolerable,
	"RESOURCE_RULE_INVALID":              SeverityTolerable,
	"REFERRER_RULE_INVALID":              SeverityTolerable,
	"RESOURCE_RULE_UNEXERCISED":          SeverityWarning,
	"REFERRER_RULE_UNEXERCISED":          SeverityWarning,
}
