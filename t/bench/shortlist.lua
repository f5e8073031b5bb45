-- Tries the configurations in `--option list=A=1/B=2+A=2/B=1`, less those that are not in the space.
return function(search)
  local candidates = {}
  for text in search.option("list", ""):gmatch("[^+]+") do
    local values = {}
    for name, value in text:gmatch("(%w+)=(%w+)") do values[name] = tonumber(value) or value end
    local nearest = search.space:nearest(values)
    for name, value in pairs(values) do nearest = nearest and nearest[name] == value and nearest end
    candidates[#candidates + 1] = nearest or nil
  end
  search.measure_all(candidates)
end
