/** A JVM takes faults and signals as a matter of course. Its argument is java_step.c, built. */
public class Steps {
    static native void step();

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        int[][] kept = new int[64][];
        for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end;) {
            step();
            for (int i = 0; i < 2000; i++) {
                try {
                    kept[i % 63] = new int[1000 + kept[i % 64].length % 7];
                } catch (NullPointerException expected) {
                    kept[i % 63] = new int[1];
                }
                kept[i % 7] = null;
            }
        }
        System.out.println("done");
    }
}
