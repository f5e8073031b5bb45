@ local choice_type, read = prefix .. family.name .. "_choice", "hone_read_" .. family.name
@ local function size_field(index)
@   return ("hone_found.%s[%d]"):format(index <= 8 and "choice.sizes" or "more_sizes", (index - 1) % 8)
@ end
@ if #fields > 0 then
/* The place of the longest of `settings` that `text` lists; if none, of the NULL that ends them. */
static size_t ${family.name}_setting_in(const char *text, const char *const *settings)
{
    size_t place = 0, found = 0, longest = 0;
    for (; settings[place]; place++) {
        size_t length = strlen(settings[place]);
        for (const char *at = text; length > longest && (at = strstr(at, settings[place])); at++) {
            if ((at == text || at[-1] == ',') && (at[length] == ',' || at[length] == '\0')) {
                found = place;
                longest = length;
            }
        }
    }
    return longest > 0 ? found : place;
}

@ end
static void ${read}(const hone_choice *found, ${choice_type} *choice)
{
@ for _, field in ipairs(fields) do
@   local settings = {}
@   for index, value in ipairs(field.values) do settings[index] = literal(field.name .. "=" .. tostring(value)) end
    {
        static const char *const settings[] = {${table.concat(settings, ", ")}, NULL};
        static ${field.c_type} const values[] = {${table.concat(constants(field, literal), ", ")}, 0};
        choice->parameters.${c_name(field.name)} = values[${family.name}_setting_in(found->parameters, settings)];
    }
@ end
    choice->source = found->source;
    choice->options = found->options;
}
@ for _, spec in ipairs(family.specs) do

hone_status ${typed_name(spec, spec.name)}_choose(hone_handle *handle, ${problem_formals(spec)}${choice_type} *choice)
{
    hone_wide_choice hone_found = {{{0}, NULL, NULL, NULL}, {0}};
    int64_t hone_mode = 0;
@   for _, mode in ipairs(spec.modes) do
@     local digit = ("(int64_t)%s - %d"):format(c_name(mode.name), spec.declared_modes[mode.name].first or 0)
    hone_mode = ${digit} >= 0 && ${digit} < ${#mode.values} ? hone_mode * ${#mode.values} + ${digit} : INT32_MIN;
@   end
@   for index, name in ipairs(spec.size_names) do
    ${size_field(index)} = (int64_t)${c_name(name)};
@   end
    hone_status hone_result = hone_choose(handle, &${table_name(spec)}.table, hone_mode, choice ? &hone_found.choice : NULL);
    if (hone_result != HONE_OK || !choice)
        return hone_result;
@   for index, name in ipairs(spec.size_names) do
    choice->sizes.${c_name(name)} = (size_t)${size_field(index)};
@   end
    ${read}(&hone_found.choice, choice);
    return HONE_OK;
}
@ end
