-- Every configuration, in order.
return function(search)
  for i = 1, #search.space do search.submit(search.space[i]) end
end
