-- Genetic search: breeds the fastest configurations so far, and mutates their children.
return function(search)
  local space, random = search.space, search.random
  local size, mutation = search.option("population", 12), search.option("mutation", 0.7)
  assert(size >= 1, "a population needs a member")
  local population = {} -- the fastest first

  local function admit(configuration, ms)
    if not ms then return end
    local place = #population + 1
    while place > 1 and population[place - 1].ms > ms do place = place - 1 end
    table.insert(population, place, { configuration = configuration, ms = ms })
    population[size + 1] = nil
  end

  local function parent() -- the better of two
    return population[math.min(random(#population), random(#population))].configuration
  end

  local function cross(mother, father)
    local genes = merge(father, mother)
    for name, value in pairs(father) do
      if random(2) == 1 then genes[name] = value end
    end
    return space:nearest(genes) or mother
  end

  local function mutate(configuration)
    local around = space:neighbours(configuration)
    return #around > 0 and around[random(#around)] or space:random()
  end

  local function child()
    if #population < size then return space:random() end
    local born = cross(parent(), parent())
    if random() < mutation then born = mutate(born) end
    for _ = 1, 10 do
      if not search.tried(born) then return born end
      born = mutate(born)
    end
    return space:random()
  end

  for _, point in ipairs(search.history) do admit(point.configuration, point.ms) end
  for index = 1, math.min(#search.known, size // 2) do
    if not search.tried(search.known[index]) then search.submit(search.known[index]) end
  end
  while true do
    while search.pending() >= search.width do admit(search.collect()) end
    search.submit(child())
  end
end
