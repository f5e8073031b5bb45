-- How a search was run, as the store records it. A search resumes only from experiments with the same method.
local collections = require "gen.base.collections"

---@param request Request
---@return Method
return function(request)
  local options = request.strategy.options
  return {
    strategy = request.strategy.name,
    seed = request.seed,
    objectives = request.objective and { request.objective, "time_ms" },
    -- The tag marks the experiment wherever it is listed.
    tags = collections.append(collections.merge(request.tags), { request.unverified and "unverified" or nil }),
    settings = {
      set = collections.assignments(request.pinned), options = next(options) and collections.assignments(options),
      time_limit = request.time_limit, cold = request.cold, unverified = request.unverified, runs = request.runs,
      objective = request.objective,
      priors = (request.priors or {})[1]
        and table.concat(collections.map(request.priors, function(source) return source.name end), ","),
      shard = request.shard and request.shard.index .. "/" .. request.shard.count,
    },
  }
end
