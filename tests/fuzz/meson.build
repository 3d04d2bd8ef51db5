# With libFuzzer where scripts/fuzz has asked for it; else each replays the files that it is given.
has_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
harness = static_library(
  'harness',
  files('harness.c', 'harness_host.c', 'harness_reports.c'),
  has_libfuzzer ? [] : files('replay.c'),
  include_directories: sources,
  dependencies: host_libraries,
  build_by_default: false,
)

fuzz_targets = []
foreach name : [
  'assembly',
  'dotnet_events',
  'http_queries',
  'import',
  'jit_lists',
  'remote_peer',
  'result_chunks',
  'runtime_memory',
  'unwind_tables',
]
  fuzz_targets += executable(
    name,
    name + '.c',
    include_directories: sources,
    link_with: [harness, host_library, collector_library, common_library],
    link_args: [
      has_libfuzzer ? ['-fsanitize=fuzzer'] : [],
      name == 'runtime_memory' ? ['-Wl,--wrap=remote_read_directly,--wrap=memory_read'] : [],
    ],
    dependencies: [host_libraries, dependency('libbpf'), cc.find_library('pfm')],
    build_by_default: false,
  )
endforeach
alias_target('fuzz-targets', fuzz_targets)
