-- Files that users may take for results, and what to do with each.
local no_results = {}

local CK_PROGRAM = "the description of a Collective Knowledge (CK) program, which holds no results; record some with "
  .. "`ck benchmark program --record`, and import the experiment's folder"
local CK_PART = "part of a Collective Knowledge (CK) experiment; import the folder that has its ckp-*.json files"

-- What is looked for at the start of the file, in this order.
local KINDS = {
  { "^\31\139", "compressed; unpack it first" },
  { "^PK\3\4", "a spreadsheet or a ZIP archive; save it as CSV, or unpack it" },
  { '"run_cmds"%s*:', CK_PROGRAM },
  { '"characteristics_list"%s*:', CK_PART }, { '"choices"%s*:', CK_PART }, { '"##%a+#', CK_PART },
  { '"pipeline_uoa"%s*:', CK_PART }, { '"choices_desc"%s*:', CK_PART },
  { '"post_processed"%s*:', "CK's summary of one run; import the experiment's folder, or the tuner's clblast_*.json" },
  { '"%$schema"%s*:', "a JSON schema, which holds no results; import a file that follows it" },
  { '"ConfigurationSpace"%s*:', "a T1 file, which holds no results; give it as the KERNEL to `hone tune`" },
  { '^%s*{%s*"sections"%s*:', "CLBlast's database.json; import the tables in its src/database/kernels instead" },
  { '"hardware"%s*:', "the metadata of T4 results; import the file of results that goes with it" },
  { "^%s*<.*KttVersion", "KTT's XML; have KTT save its results as JSON, and import that" },
  { "^# hone trace", "a trace of calls, which holds no results; give it to `hone tune --workload`" },
  { '^%s*%[%s*{%s*"[mnkMNK]"%s*:', "a list of shapes, which holds no results; give it to `hone tune --workload`" },
}

---@param head string the start of a file that no reader takes
---@return string? what it is, and what to do
function no_results.explain(head)
  for _, kind in ipairs(KINDS) do
    if head:find(kind[1]) then return kind[2] end
  end
  return nil
end

return no_results
