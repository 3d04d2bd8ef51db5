# Apart from the rest, or the compiler would turn each of these loops into a call to itself.
agent_strings = static_library(
  'agent-strings',
  'strings.c',
  include_directories: sources,
  gnu_symbol_visibility: 'hidden',
  c_args: ['-O2', '-ffreestanding', '-fno-stack-protector', '-fno-sanitize=all', '-mgeneral-regs-only'],
)

in_each_agent = files(
  'annotations.c',
  'api.c',
  'itt.c',
  'jit.c',
  'link.c',
  'names.c',
  'start.c',
  'symbols.c',
  'system.c',
  'thread.c',
)
for_calls = files(
  'calls/calls.c',
  'calls/nodes.c',
  'calls/patches.c',
  'calls/probes.S',
  'calls/stubs.c',
)
for_heap = files(
  '../binary/frame_table.c',
  '../unwind/cfi.c',
  '../unwind/expression.c',
  '../unwind/walker.c',
  'heap/hooks.c',
  'heap/rules.c',
  'heap/sampling.c',
  'heap/stacks.c',
)

agent_sources = {
  'attune-agent': in_each_agent + (platform == 'x86_64' ? for_calls : []),
  'attune-heap': in_each_agent + for_heap,
}
