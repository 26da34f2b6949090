-- wrk: post the files 0, 1, 2... of a folder in turn. Arguments: folder, count, content type.
local requests, turn = {}, 0

function init(args)
  for index = 1, tonumber(args[2]) do
    local file = assert(io.open(args[1] .. "/" .. (index - 1), "rb"))
    requests[index] = wrk.format("POST", nil, { ["Content-Type"] = args[3] }, file:read("*a"))
    file:close()
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end
