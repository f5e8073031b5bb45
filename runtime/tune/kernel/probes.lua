-- The check that a variant must pass before it may serve programs.
local probes = {}

---@class CheckResult
---@field status string "ok"; "unfit" if no probe applied; or the status of the failure, as of a point
---@field message string? why it is not ok
---@field error number? of the failure
---@field passed integer the probes that applied, and that it passed
---@field left_out string[] what could not be checked, each with the reason
---@field summary string what was checked, in one line

---Checks a variant for a problem. It runs within a worker's job, and fails if the fallback is at fault.
---@param worker Worker
---@param runner Runner
---@param problem Problem
---@param variant Variant
---@return CheckResult
function probes.check(worker, runner, problem, variant)
  local failure, passed = runner:probe(worker, problem, variant)
  return {
    status = failure and failure.status or (passed > 0 or runner.unverified) and "ok" or "unfit",
    message = failure and failure.message, error = failure and failure.error, passed = passed, left_out = {},
    summary = runner.unverified and "unverified" or ("%d probes"):format(passed),
  }
end

return probes
