-- Reading and writing files. The shipped specs, templates and rows are embedded in the program.
local collections = require "gen.base.collections"
local embedded = require "native.embedded"
local errors = require "gen.base.errors"
local json = require "native.json"
local native = require "native.files"

local files = { hash = native.hash, absolute = native.absolute }

local MAX_SOURCE_BYTES, MAX_DATA_BYTES, PIECE_BYTES = 16 << 20, 256 << 20, 16 << 10

---@class Source
---@field path string
---@field text string with Unix line ends
---@field shipped boolean
---@field evidence VersionEvidence? on a spec that gets the files of Hone 0.1

---Removes a byte-order mark, and gives every line a Unix line end.
---@param text string
---@return string
local function normalised(text)
  return (text:gsub("^\239\187\191", ""):gsub("\r\n?", "\n"))
end

---@param path string
---@return Source?
function files.shipped(path)
  return embedded[path] and { path = path, text = normalised(embedded[path]), shipped = true }
end

---The captures of `pattern` in the shipped paths that match it, sorted.
---@param pattern string
---@return string[]
function files.shipped_names(pattern)
  local names = {}
  for path in pairs(embedded) do names[#names + 1] = path:match(pattern) end
  table.sort(names)
  return names
end

---@param path string
---@param limit integer? in bytes
---@return string?
---@return string? message
function files.bytes(path, limit)
  limit = limit or MAX_DATA_BYTES
  local file <close>, message = io.open(path, "rb")
  if not file then return nil, message end
  -- Read in pieces: one read of `limit` bytes would make Lua allocate that much, however small the file.
  local pieces, size = {}, 0
  repeat
    local piece, problem = file:read(PIECE_BYTES)
    if problem then return nil, path .. ": " .. problem end
    pieces[#pieces + 1], size = piece, size + #(piece or "")
    if size > limit then errors.fail("%s: larger than the limit of %d MiB", path, limit >> 20) end
  until not piece
  return table.concat(pieces)
end

---@param path string
---@param limit integer? in bytes
---@return Source?
---@return string? message
function files.on_disk(path, limit)
  local text, message = files.bytes(path, limit or MAX_SOURCE_BYTES)
  if not text then return nil, message end
  if text:find("\0", 1, true) then errors.fail("%s:1: this is not UTF-8 text; save it as UTF-8", path) end
  return { path = path, text = normalised(text), shipped = false }
end

---Opens a file that is too large to read at once, past any byte-order mark.
---@param path string
---@return file*
function files.open_text(path)
  local file = errors.check(io.open(path, "rb"))
  if not file:seek("set") then errors.fail("%s: this is read more than once, so it cannot be a pipe", path) end
  if file:read(3) ~= "\239\187\191" then file:seek("set") end
  return file
end

---@param source Source
---@return table
function files.json(source)
  local content, message, line = json.decode(source.text)
  return content or errors.fail("%s:%d: %s", source.path, line, message)
end

---Whether a name on the command line means a file, as opposed to something shipped.
---@param name string
---@return boolean
function files.is_path(name)
  return name:find("[/.]") ~= nil
end

---@param path string
---@return string name without folder and extension
function files.stem(path)
  return (path:match("[^/]*$"):gsub("%.[^.]*$", ""))
end

---The path of a file that `from` refers to. A relative name starts from the folder that `from` is in.
---@param from Source
---@param name string
---@return string
function files.beside(from, name)
  return name:sub(1, 1) == "/" and name or (from.path:match("^.*/") or "") .. name
end

---Finds a file that `from` names: beside `from` if that is the user's, then in a shipped folder.
---@param name string
---@param from Source
---@param folder string
---@return Source?
function files.find(name, from, folder)
  return not from.shipped and files.on_disk(files.beside(from, name)) or files.shipped(folder .. "/" .. name)
end

---The paths in a folder that end in `suffix`, sorted.
---@param folder string
---@param suffix string
---@return string[]
function files.list(folder, suffix)
  return native.glob(folder:gsub("[][*?\\]", "\\%0") .. "/*" .. suffix)
end

---Makes a folder and those above it.
---@param path string
---@param made string[]? gains the folders that did not exist, the outermost first
function files.make_folder(path, made)
  for finish in (path .. "/"):gmatch("[^/]()/") do
    local folder = path:sub(1, finish - 1)
    if made and not native.absolute(folder) then made[#made + 1] = folder end
    native.make_folder(folder)
  end
  errors.check(native.make_folder(path))
end

---@param path string
---@param text string
---@return any written
---@return string? message
local function write(path, text)
  local file, message = io.open(path, "wb")
  if not file then return nil, message end
  local written, write_message = file:write(text)
  local closed, close_message = file:close()
  return written and closed, path .. ": " .. tostring(write_message or close_message)
end

---@param path string
---@param text string
---@return boolean
local function has_text(path, text)
  local file <close> = io.open(path, "rb")
  return file ~= nil and file:read("a") == text
end

---Replaces files in one step each, and only after all have been written. A failure leaves no file or folder behind.
---@param paths string[]
---@param make function gets a suffix, and writes each file under its path with that suffix
---@return any result of `make`
function files.replace(paths, make)
  local suffix, new_folders = "." .. native.process_id() .. ".tmp", {}
  local _ <close> = setmetatable({}, {
    __close = function()
      for _, path in ipairs(paths) do os.remove(path .. suffix) end
      for index = #new_folders, 1, -1 do os.remove(new_folders[index]) end -- which takes only the empty ones
    end,
  })
  for _, path in ipairs(paths) do files.make_folder(path:match("^(.+)/") or ".", new_folders) end
  local made, result = xpcall(make, errors.with_traceback, suffix)
  -- The user knows the file by its final name.
  if errors.is(result) then result.message = result.message:gsub(suffix:gsub("%.", "%%."), "") end
  if not made then error(result, 0) end
  for _, path in ipairs(paths) do
    local renamed, message = os.rename(path .. suffix, path)
    if not renamed then errors.fail("%s: %s", path, message) end
  end
  return result
end

---Writes all the files or none. A file that already has the right text keeps its date, so make does no extra work.
---@param outputs table<string, string> text by path
---@param fresh string[]? paths to write even if they have not changed
function files.write_all(outputs, fresh)
  local paths = collections.filter(collections.keys(outputs), function(path)
    return collections.index_of(fresh or {}, path) or not has_text(path, outputs[path])
  end)
  files.replace(paths, function(suffix)
    for _, path in ipairs(paths) do errors.check(write(path .. suffix, outputs[path])) end
  end)
end

return files
