package scenes;

import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Runs classes that differ only in name, and unloads each, so that the next gets its addresses. */
public class Churn extends ClassLoader {
    static void runPhase(String template, String name) throws Exception {
        byte[] bytes = template.replace("scenes/Phase00", "scenes/" + name).getBytes(StandardCharsets.ISO_8859_1);
        Class<?> phase = new Churn().defineClass("scenes." + name, bytes, 0, bytes.length);
        Runnable task = (Runnable) phase.getConstructor().newInstance();
        double start = Work.cpuTime();
        task.run();
        Work.tell(name, Work.cpuTime() - start);
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(Churn.class.getResource("Phase00.class").toURI()));
        Work.spin(0.1);
        for (int phase = 10; phase < 22; phase++) {
            runPhase(new String(bytes, StandardCharsets.ISO_8859_1), "Phase" + phase);
            System.gc();
            System.gc();
        }
        Work.tell("unloaded", ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }
}
