-- How a search was run, as the store records it. A search resumes only from experiments with the same method.
local collections = require "gen.base.collections"
local variants = require "gen.emit.variant"

---What CLBlast's file would say of a kernel of the user's, which may be one of CLBlast's own. Its database groups
---results by the kernel's name and by the scalars, which its tuners always give these values.
---@param problem Problem?
---@return table
local function clblast_settings(problem)
  local spec = problem and problem.spec
  if not (problem and spec and spec.forms and spec.forms[1].plain) or spec.source.shipped then return {} end
  local kernels = variants.expand(spec, problem.modes, variants.fallback_values(spec, problem.modes)).kernels
  local settings = { kernel_name = #kernels == 1 and kernels[1] or nil }
  for _, each in ipairs(spec.arguments) do
    local name = each.kind == "scalar" and each.name:gsub("^arg_", "")
    if name == "alpha" or name == "beta" then
      settings["arg_" .. name] = each:element(spec.precision).parts == 2 and "2.00+0.50i" or "2.00"
    end
  end
  return settings
end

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
    settings = collections.merge(clblast_settings(request.problem), {
      set = collections.assignments(request.pinned), options = next(options) and collections.assignments(options),
      time_limit = request.time_limit, cold = request.cold, unverified = request.unverified, runs = request.runs,
      objective = request.objective,
      priors = (request.priors or {})[1]
        and table.concat(collections.map(request.priors, function(source) return source.name end), ","),
      shard = request.shard and request.shard.index .. "/" .. request.shard.count,
    }),
  }
end
