@ local choice_type = prefix .. family.name .. "_choice"
/* What a call of ${family.name} runs. The texts last until the handle is closed. */
typedef struct ${choice_type} {
@ if #size_names > 0 then
    struct {
@   for _, name in ipairs(size_names) do
        size_t ${c_name(name)};
@   end
    } sizes; /* rounded up to the multiples that the variant needs */
@ end
@ if #fields > 0 then
    struct {
@   for _, field in ipairs(fields) do
        ${field.c_type}${field.c_type:match("%*$") and "" or " "}${c_name(field.name)};
@   end
    } parameters;
@ end
    const char *source, *options; /* the OpenCL, and its build options */
} ${choice_type};

/* Chooses and builds the variant for a problem. A call with choice->sizes then runs that very variant. */
@ for _, spec in ipairs(family.specs) do
hone_status ${typed_name(spec, spec.name)}_choose(hone_handle *handle, ${problem_formals(spec)}${choice_type} *choice);
@ end
