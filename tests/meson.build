subdir('fuzz')

# The unit tests. Only `meson test` builds them.
cmocka = dependency('cmocka', required: false)
if not cmocka.found()
  subdir_done()
endif

unit_tests = [
  'base_containers',
  'base_encodings',
  'capture_stream',
  'collector_address_space',
  'collector_recorder',
  'dotnet_catalogue',
  'dotnet_names',
  'engines_perf',
  'engines_pmu',
  'ingest_worklist',
  'runtimes_unicode',
  'store_chunk',
  'symbols_damaged',
  'symbols_demangle',
  'symbols_module',
  'unwind_arm64',
  'unwind_cfi',
  'unwind_expression',
  'unwind_guess',
  'unwind_lookahead',
  'unwind_stepping',
  'unwind_walker',
  'unwind_win64',
]

# Programs that the tests take apart. The first word of a name picks the source.
specimen_sources = {'guessed': 'guessed.s', 'shapes': 'shapes.cpp', 'stepped': 'stepped.c'}
no_eh_frame = ['-fno-asynchronous-unwind-tables', '-fno-exceptions']
specimen_recipes = {
  'guessed-bfd': ['gcc', '-shared', '-nostdlib'],
  'guessed-stripped': ['gcc', '-shared', '-nostdlib', '-s'],
  'shapes-clang': ['clang++', '-O2', '-g'],
  'shapes-clang-debug-frame': ['clang++', '-O2', '-gdwarf-4', no_eh_frame],
  'shapes-clang-split': ['clang++', '-O2', '-g', '-gsplit-dwarf'],
  'shapes-gcc': ['g++', '-O2', '-g'],
  'shapes-gcc-dwarf-4': ['g++', '-O2', '-gdwarf-4', '-gz'],
  'shapes-gcc-lto': ['g++', '-O2', '-g', '-flto'],
  'shapes-gcc-split': ['g++', '-O2', '-g', '-gsplit-dwarf'],
  'shapes-gcc-stripped': ['g++', '-O2', '-s'],
  'stepped-clang-lld': ['clang', '-O2', '-static-pie', '-fuse-ld=lld'],
  'stepped-debug-frame': ['gcc', '-O2', '-g', '-static', no_eh_frame],
  'stepped-frame-pointers': ['gcc', '-O0', '-static', no_eh_frame],
  'stepped-gcc': ['gcc', '-O2'],
  'stepped-musl': ['musl-gcc', '-O2'],
  'stepped-stripped': ['clang', '-O0', '-s', '-static', no_eh_frame],
}
specimens = []
foreach name, recipe : specimen_recipes
  # Through env, so that a compiler need not be there until the tests are built.
  specimens += custom_target(
    input: 'unit/specimens' / specimen_sources[name.split('-')[0]],
    output: name,
    command: ['env', recipe, '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

unit_includes = [sources, include_directories('unit')]
unit_support = static_library(
  'unit-support',
  files('unit/support/recording.c', 'unit/support/unit.c'),
  include_directories: unit_includes,
  dependencies: cmocka,
  build_by_default: false,
)

# The last needs assemblies, so a rig runs it.
foreach name : unit_tests + ['dotnet_damaged']
  program = executable(
    name,
    'unit' / name + '.c',
    include_directories: unit_includes,
    link_with: [unit_support, host_library, collector_library, common_library],
    dependencies: [cmocka, host_libraries, dependency('libbpf'), cc.find_library('pfm')],
    build_by_default: false,
  )
  if name in unit_tests
    test(name, program, depends: specimens, workdir: meson.current_build_dir(), timeout: 300)
  endif
endforeach
