-- Configurations at random, none twice.
return function(search)
  while true do
    local configuration = search.space:random()
    if not search.tried(configuration) then search.submit(configuration) end
  end
end
