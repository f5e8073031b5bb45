-- Whether a search should spell its multiply-adds otherwise than the driver's default. The answer depends on the driver
-- far more than on the configuration, so one measurement settles it for the whole search.
local collections = require "gen.base.collections"

local multiply_add = {}

local LEAST_EVALUATIONS, LEAST_STARTS = 10, 6 -- for a search to afford it; a start is the time to measure the incumbent
local CLEAR_GAIN = 1.15

---@param experiment Experiment
---@param request Request
---@param start_seconds number
---@return boolean
local function is_worth_trying(experiment, request, start_seconds)
  -- NVIDIA's compiler makes the same code of both.
  return request.may_respell == true and not request.shard and experiment.device.facts.sm == 0
    and request.evaluations >= LEAST_EVALUATIONS and request.seconds >= LEAST_STARTS * start_seconds
end

---@param experiment Experiment
---@param incumbent Point
---@return Point? point the incumbent in the other spelling, unless it has no multiply-add
local function try_other(experiment, incumbent)
  local present = incumbent.values.MUL_ADD or experiment.device.facts.slow_fma == 1 and "mad" or "fma"
  local variant = experiment:expand(collections.merge(incumbent.values, {
    MUL_ADD = present == "mad" and "fma" or "mad",
  }))
  if not variant.source:find("HONE_FMA", 1, true) then return nil end
  return experiment:recall(variant) or experiment.session.pool:run(function(worker)
    return experiment:measure(worker, variant, incumbent.ms)
  end)
end

---@param experiment Experiment
---@param request Request
---@param incumbent Point in the space to be searched
---@param start_seconds number
---@return Point start the incumbent, or its respelling; the search should keep to any MUL_ADD that it has
---@return integer evaluations
function multiply_add.choose(experiment, request, incumbent, start_seconds)
  local form = assert(experiment.problem.spec:form_of(incumbent.values))
  local is_open = incumbent.ms and request.pinned.MUL_ADD == nil and form:is_respelt_by { MUL_ADD = "mad" }
  local other = is_open and is_worth_trying(experiment, request, start_seconds) and try_other(experiment, incumbent)
  if not other then return incumbent, 0 end
  return other.ms and other.ms * CLEAR_GAIN < incumbent.ms and other or incumbent, 1
end

return multiply_add
