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
for_stacks = files(
  '../binary/frame_table.c',
  '../unwind/cfi.c',
  '../unwind/expression.c',
  '../unwind/walker.c',
  'unwinding/rules.c',
  'unwinding/stacks.c',
)
for_heap = files('heap/hooks.c', 'heap/sampling.c')
for_devices = files(
  'devices/devices.c',
  'devices/nvtx.c',
  'devices/opencl.c',
  'devices/opencl_commands.c',
  'devices/opencl_events.c',
  'devices/opencl_queues.c',
)

cuda_flags = []
if not meson.is_cross_build()
  found = run_command('../../scripts/find-cuda', get_option('cuda'), check: true)
  cuda_flags = found.stdout().strip() == '' ? [] : found.stdout().strip().split('\n')
endif
if cuda_flags == []
  for_devices += files('devices/no_cuda.c')
else
  for_devices += files('devices/cuda.c', 'devices/cuda_activities.c')
endif
summary('CUDA', cuda_flags != [], bool_yn: true)

agent_sources = {
  'attune-agent': in_each_agent + (platform == 'x86_64' ? for_calls : []),
  'attune-heap': in_each_agent + for_stacks + for_heap,
  'attune-offload': in_each_agent + for_stacks + for_devices,
}
