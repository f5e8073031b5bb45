-- y = x, smoothed over a window of five. Change this file and ${name}.cl to describe your own kernel.
return {
  sizes = { n = 1 << 20 },
  -- In the kernel's order. An extent is a size's name, a number, or a function of the sizes.
  arguments = { "n", array("x", function(s) return s.n + 4 end), output(array("y", "n")) },
  source = "${name}.cl",
  -- Each becomes a macro. The defaults must run every problem.
  parameters = { GROUP = powers(1, 256, 16), EACH = { 1, 2, 4, 8, 16 }, INTERLEAVE = { false, true } },
  constraints = { function(p) return p.EACH > 1 or not p.INTERLEAVE end },
  launch = function(p, s)
    return { kernel = "smooth", group = { p.GROUP }, groups = { ceil_div(s.n, p.GROUP * p.EACH) } }
  end,
  -- Element i of the output. Nothing is timed unless it agrees with this.
  reference = function(a, i) return a.x(i) + 4 * a.x(i + 1) + 6 * a.x(i + 2) + 4 * a.x(i + 3) + a.x(i + 4) end,
  terms = function() return 16 end,
  flops = function(s) return 7 * s.n end,
}
