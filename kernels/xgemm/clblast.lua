-- What a row of CLBlast's kernel Xgemm suggests for the GPU forms. Its work-group computes MWG by NWG with MDIMC by
-- NDIMC work-items, as theirs do, and takes A and B through local memory if SA and SB say so.
local clblast = {}

---@param row table
---@return boolean
local function is_xgemm(row)
  for _, name in ipairs { "MWG", "NWG", "KWG", "KWI", "MDIMC", "NDIMC", "VWM", "VWN" } do
    if math.type(row[name]) ~= "integer" or row[name] < 1 or row[name] > 1024 then return false end
  end
  return row.SA ~= nil and row.SB ~= nil
end

---A work-item's block matters more than the tile, so a work-group that is too large shrinks with its tile.
---@param row table
---@param most integer work-items
---@return integer down
---@return integer across
local function work_group(row, most)
  local down, across = row.MDIMC, row.NDIMC
  while down * across > most do
    if down > across then down = down // 2 else across = across // 2 end
  end
  return down, across
end

---@param row table
---@param widest integer the values of VWM and VWN are 1 and this
---@return table? parameters of `tiled`
function clblast.as_tiled(row, widest)
  if not is_xgemm(row) or row.SA == 0 and row.SB == 0 then return nil end
  local down, across = work_group(row, 256)
  return {
    MWG = row.MWG // row.MDIMC * down, NWG = row.NWG // row.NDIMC * across, MDIMC = down, NDIMC = across,
    KWG = math.max(row.KWG // 2, 8), -- there are two stages
    VWM = row.VWM > 1 and widest or 1, VWN = row.VWN > 1 and widest or 1, SWEEP = "columns",
  }
end

---CLBlast transposes an operand that lies along k before it multiplies, except in its second kernel, GEMMK=1.
---@param row table
---@param modes table
---@return table? parameters of `registers`
function clblast.as_registers(row, modes)
  if not is_xgemm(row) or row.SA ~= 0 or row.SB ~= 0 then return nil end
  local down, across = work_group(row, 128)
  local is_second = row.GEMMK == 1 and math.type(row.KREG) == "integer"
  local packs_a, packs_b = modes.transa ~= "N", modes.transb == "N" and not is_second
  return {
    MDIMC = down, NDIMC = across, MWI = row.MWG // row.MDIMC, NWI = row.NWG // row.NDIMC,
    KWG = math.min(is_second and row.KREG or row.KWI, 8), VW = math.max(row.VWM, row.VWN),
    PACK = packs_a and packs_b and "both" or packs_a and "A" or packs_b and "B" or "none",
  }
end

return clblast
