package scenes;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.security.MessageDigest;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

/** The first argument names a scene. */
public class Lives {
    static void brief() {
        for (long end = System.nanoTime() + 150_000_000; System.nanoTime() < end; ) {
            Work.sink += Split.compiled(20000);
        }
    }

    static void serve() throws Exception {
        do {
            Work.spin(0.4);
            System.out.println("ready");
        } while (System.in.read() >= 0);
    }

    static void tellOfFlag() throws Exception {
        HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        do {
            System.out.println(bean.getVMOption("DebugNonSafepoints").getValue());
        } while (System.in.read() >= 0);
    }

    static void mostlyAsleep() throws Exception {
        for (int i = 0; i < 8; i++) {
            Work.start("sleeper", () -> Thread.sleep(100000));
        }
        Work.spin(0.1);
        Work.start("fifth", () -> {
            for (int round = 0; round < 15; round++) {
                Work.spin(0.02);
                Thread.sleep(80);
            }
            Work.tell("fifth", Work.cpuTime());
        }).join();
    }

    static long descend(int depth) {
        if (depth == 0) {
            Work.spin(0.4);
            return 0;
        }
        return descend(depth - 1) + 1;
    }

    static void garbage() {
        Object[] kept = new Object[200000];
        for (int i = 0; i < 6000000; i++) {
            kept[i % kept.length] = new long[8];
            if (i % 2000000 == 0) {
                System.gc();
            }
        }
        tellOfPauses();
    }

    /** Nothing happens for so long that attune reads the JVM less often. */
    static void calmThenStirred() throws Exception {
        Work.spin(0.1);
        Thread.sleep(11000);
        for (int i = 0; i < 60; i++) {
            System.gc();
        }
        Churn.main(new String[0]);
        tellOfPauses();
        Thread.sleep(500); // or the last pauses would end with the JVM, unread
    }

    static void tellOfPauses() {
        double pauses = 0;
        double time = 0;
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (!bean.getName().endsWith("Cycles")) {
                pauses += bean.getCollectionCount();
                time += bean.getCollectionTime() / 1e3;
            }
        }
        Work.tell("pauses", pauses);
        Work.tell("time", time);
    }

    static class Names {
        Names() {
            Runnable lambda = () -> Work.spin(0.2);
            lambda.run();
        }
    }

    static long fail(int depth) {
        if (depth == 0) {
            throw new IllegalStateException();
        }
        return fail(depth - 1) + 1;
    }

    /** Each of these has hand-written stubs, or leaves frames in some unusual way. */
    static void library() throws Exception {
        byte[] bytes = new byte[1 << 14];
        Cipher cipher = Cipher.getInstance("AES/CBC/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"));
        Work.Task[] tasks = {
            () -> MessageDigest.getInstance("SHA-256").digest(bytes),
            () -> MessageDigest.getInstance("SHA-512").digest(bytes),
            () -> cipher.doFinal(bytes),
            () -> new CRC32().update(bytes),
            () -> System.arraycopy(bytes, 0, bytes, 1, bytes.length - 1),
            () -> Work.sink += Math.sin(Work.sink) + Math.pow(Work.sink, 0.3),
            () -> IntStream.range(0, 100).mapToObj(i -> "k" + i).sorted().toArray(),
            () -> {
                try {
                    fail(20);
                } catch (IllegalStateException expected) {
                    Work.sink++;
                }
            },
        };
        for (Work.Task task : tasks) {
            for (double end = Work.now() + 0.4; Work.now() < end; ) {
                task.run();
            }
        }
    }

    static void virtualRoot(boolean yields) {
        for (int round = 0; round < 20; round++) {
            virtualStep(yields);
        }
    }

    static void virtualStep(boolean yields) {
        if (yields) {
            Thread.yield();
        }
        for (long end = System.nanoTime() + 20_000_000; System.nanoTime() < end; ) {
            Work.sink += Split.compiled(20000);
        }
    }

    static void virtual(boolean yields) throws Exception {
        Runnable task = () -> virtualRoot(yields);
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "brief": brief(); break;
            case "serve": serve(); break;
            case "flag": tellOfFlag(); break;
            case "asleep": mostlyAsleep(); break;
            case "deep": descend(3000); break;
            case "garbage": garbage(); break;
            case "calm": calmThenStirred(); break;
            case "library": library(); break;
            case "names": new Names(); break;
            case "steady": virtual(false); break;
            case "yielding": virtual(true); break;
            default: throw new IllegalArgumentException(arguments[0]);
        }
    }
}
