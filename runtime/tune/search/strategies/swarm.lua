-- Particle swarm: each particle is drawn towards the best place it has been, and the best that any has.
return function(search)
  local space, random = search.space, search.random
  local size = search.option("particles", math.max(8, search.width))
  local inertia, pull = search.option("inertia", 0.5), search.option("pull", 1.5)
  assert(size >= 1, "a swarm needs a particle")

  local function new_particle(configuration)
    return { at = configuration, velocity = {}, best = configuration, best_ms = math.huge }
  end

  -- A place is a rank in each parameter's values, or 0 where the form has no such parameter.
  local function fly(particle, leader)
    local here, own, led = space:ranks(particle.at), space:ranks(particle.best), space:ranks(leader)
    local values = {}
    for axis, parameter in ipairs(space.parameters) do
      local from = here[axis] > 0 and here[axis] or led[axis]
      local function towards(goal) return goal[axis] > 0 and pull * random() * (goal[axis] - from) or 0 end
      local velocity = inertia * (particle.velocity[axis] or 0) + towards(own) + towards(led)
      local rank = math.floor(from + velocity + random())
      particle.velocity[axis] = velocity
      values[parameter.name] = parameter.values[math.max(1, math.min(rank, #parameter.values))]
    end
    particle.at = space:nearest(values) or space:random()
  end

  -- A particle that lands on a tried configuration moves to an untried neighbour, or else starts afresh.
  local function unsettle(particle)
    local around = space:neighbours(particle.at)
    while search.tried(particle.at) and #around > 0 do particle.at = table.remove(around, random(#around)) end
    return search.tried(particle.at) and new_particle(space:random()) or particle
  end

  local swarm = {}
  for index = 1, size do swarm[index] = new_particle(index <= size / 2 and search.known[index] or space:random()) end
  while true do
    for _, particle in ipairs(swarm) do search.submit(particle.at) end
    for index, particle in ipairs(swarm) do
      local ms = search.measure(particle.at)
      if ms and ms < particle.best_ms then particle.best, particle.best_ms = particle.at, ms end
      fly(particle, search.best() or space:random())
      swarm[index] = search.tried(particle.at) and unsettle(particle) or particle
    end
  end
end
