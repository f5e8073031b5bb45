-- Measures whatever a model of the times so far finds most promising.
return function(search)
  local space = search.space
  local boldness = search.option("boldness", 2.75) -- the weight of the model's uncertainty beside its prediction
  local starts = search.option("starts", 4) -- random configurations before a model with no priors takes over
  local sample = search.option("sample", 1000) -- random configurations that each model considers
  local ROUND = 50 -- evaluations for each model; a new one forgets the candidates that came to nothing

  local function start(configuration)
    search.submit(configuration)
    while search.pending() >= search.width do search.collect() end
  end

  -- Follows the model's suggestions from a configuration, until it prefers one to all of its neighbours.
  local function climb(model, explored, from)
    if from and not explored[from] then
      explored[from] = true
      model:offer(space:neighbours(from))
    end
    local suggested = model:suggest(boldness)
    if not suggested or explored[suggested] then return suggested end
    return climb(model, explored, suggested)
  end

  for index = 1, math.min(#search.known, starts) do start(search.known[index]) end
  if #search.priors > 0 then start(search.model():suggest(0) or space:random()) end
  for _ = #search.history + 1, #search.priors > 0 and 0 or starts do start(space:random()) end
  while true do
    local model, explored = search.model(), {}
    for _ = 1, sample do model:offer { space:random() } end
    for _ = 1, ROUND do start(climb(model, explored, search.best()) or space:random()) end
  end
end
