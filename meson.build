project(
  'attune',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'],
)

platform = {'x86_64': 'x86_64', 'aarch64': 'arm64'}[host_machine.cpu_family()]
platform_flags = platform == 'arm64' ? ['-DATTUNE_ON_ARM64'] : []

cc = meson.get_compiler('c')
add_project_arguments(
  platform_flags,
  '-fsigned-char',
  '-D_GNU_SOURCE',
  '-DATTUNE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wmissing-prototypes',
  '-Wformat=2',
  '-Wno-missing-field-initializers',
  '-fstack-protector-strong',
  language: 'c',
)
sources = include_directories('src')

if host_machine.system() == 'windows'
  subdir('src/windows')
  executable(
    'attune-collect',
    windows_sources,
    include_directories: windows_includes,
    c_args: windows_flags,
    link_args: ['-static', '-fstack-protector-strong', '-municode', '-s', '-Wl,--no-insert-timestamp'],
    dependencies: windows_libraries,
  )
  subdir_done()
endif

# The collector is static so that it can be carried to any machine. Sanitizers need libc shared.
is_static = get_option('b_sanitize') == 'none'
collector_libraries = [
  dependency('libbpf', static: is_static),
  dependency('libelf', static: is_static),
  cc.find_library('iberty', static: true),
  cc.find_library('pfm', static: is_static),
  dependency('threads'),
  dependency('zlib', static: is_static),
]
host_libraries = [
  dependency('capstone', include_type: 'system'),
  dependency('jansson'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libmd'),
  dependency('libmicrohttpd'),
  dependency('libprotobuf-c'),
  dependency('libzstd'),
  dependency('libzip'),
  dependency('sqlite3'),
  dependency('threads'),
  dependency('zlib'),
  cc.find_library('Zydis'),
  cc.find_library('iberty'),
  cc.find_library('m'),
]

subdir('src')

executable(
  'attune',
  cli_sources,
  include_directories: sources,
  link_with: [host_library, collector_library, common_library],
  dependencies: host_libraries,
)

executable(
  'attune-collect',
  'src/collector/main.c',
  include_directories: sources,
  link_with: [collector_library, common_library],
  link_args: is_static ? ['-static'] : [],
  dependencies: collector_libraries,
)

# The agents lie beside the collector. They run inside the target, so they link to no C library
# and are never sanitized. A probe saves no vector register, so its agent uses none.
foreach name, own_sources : agent_sources
  shared_library(
    name,
    own_sources,
    include_directories: sources,
    gnu_symbol_visibility: 'hidden',
    c_args: [
      '-O2',
      '-U_FORTIFY_SOURCE',
      '-fno-stack-protector',
      '-fno-sanitize=all',
      '-ffunction-sections',
      name == 'attune-agent' ? ['-mgeneral-regs-only'] : [],
      name == 'attune-offload' ? cuda_flags : [],
      platform == 'arm64' ? ['-mno-outline-atomics'] : [],
    ],
    link_with: agent_strings,
    link_args: [
      '-nostdlib',
      '-fno-sanitize=all',
      '-lgcc',
      '-Wl,-z,now,-z,nodelete,-z,initfirst,-Bsymbolic,--gc-sections,--hash-style=both',
      name == 'attune-agent' and platform == 'x86_64' ? ['-Wl,-e,agent_entry'] : [],
    ],
  )
endforeach

if not meson.is_cross_build()
  subdir('tests')
endif
