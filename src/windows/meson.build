shared = [
  'base/arena.c',
  'base/buffer.c',
  'base/error.c',
  'base/interner.c',
  'base/map.c',
  'base/memory.c',
  'base/text.c',
  'base/vector.c',
  'binary/pe_file.c',
  'binary/x86.c',
  'capture/files.c',
  'capture/link.c',
  'capture/reader.c',
  'capture/record.c',
  'capture/writer.c',
  'collector/journal.c',
  'runtimes/dotnet/activity.c',
  'runtimes/dotnet/bodies.c',
  'runtimes/dotnet/catalogue.c',
  'runtimes/dotnet/code_header.c',
  'runtimes/dotnet/dotnet.c',
  'runtimes/dotnet/events.c',
  'runtimes/dotnet/listener.c',
  'runtimes/dotnet/naming.c',
  'runtimes/dotnet/nettrace.c',
  'runtimes/dotnet/port.c',
  'runtimes/remote.c',
  'runtimes/unicode.c',
  'unwind/lookahead.c',
  'unwind/pe_table.c',
  'unwind/win64.c',
]
windows_sources = files(
  'census.c',
  'dotnet.c',
  'family.c',
  'image.c',
  'launch.c',
  'machine.c',
  'main.c',
  'managed.c',
  'posix.c',
  'process.c',
  'recorder.c',
  'relay.c',
  'session.c',
  'system.c',
  'thread.c',
  'walker.c',
)
foreach name : shared
  windows_sources += files('..' / name)
endforeach

windows_libraries = [dependency('threads')]
foreach name : ['bcrypt', 'dbghelp', 'ntdll', 'psapi', 'pthread', 'version']
  windows_libraries += cc.find_library(name)
endforeach
windows_includes = [sources, include_directories('posix')]
# gcc takes printf for Microsoft's, though _GNU_SOURCE brings that of C99; and a wchar_t is short.
windows_flags = ['-include', 'posix.h', '-D_WIN32_WINNT=0x0a00', '-Wno-format', '-Wno-type-limits']
