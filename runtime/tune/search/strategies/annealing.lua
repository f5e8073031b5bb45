-- Simulated annealing: steps to a neighbour that is faster or, ever more rarely, to one that is slower.
return function(search)
  local space, random = search.space, search.random
  -- At temperature t, a step that multiplies the time by 1 + t is taken about one time in three.
  local hot, cold = search.option("hot", 0.05), search.option("cold", 0.005)
  assert(hot > 0 and cold > 0, "the temperatures must be above zero")

  -- One untried neighbour for each worker.
  local function moves(from)
    local choices, batch = {}, {}
    for _, neighbour in ipairs(from and space:neighbours(from) or {}) do
      if not search.tried(neighbour) then choices[#choices + 1] = neighbour end
    end
    for index = 1, math.min(search.width, #choices) do batch[index] = table.remove(choices, random(#choices)) end
    return batch
  end

  search.measure_all { search.known[1] or space:random() }
  local here, here_ms = search.best()
  while true do
    local batch = moves(here)
    if #batch == 0 then -- all its neighbours have been tried, so jump
      for index = 1, search.width do batch[index] = space:random() end
      here_ms = math.huge
    end
    local times = search.measure_all(batch)
    local temperature = hot * (cold / hot) ^ search.progress()
    for index, there in ipairs(batch) do
      local ms = times[index]
      if ms and random() < (here_ms / ms) ^ (1 / temperature) then here, here_ms = there, ms end
    end
  end
end
