/* Steps the controller for each row of doubles on standard input, and writes its inputs and flags. */
#include <stdio.h>

#include "controller.h"

int main(void)
{
    double row[CONTROLLER_CHAINS + 1];
    controller_real positions[CONTROLLER_CHAINS], inputs[CONTROLLER_CHAINS];
    controller_state state;
    int i;
    controller_init(&state);
    while (fread(row, sizeof row[0], CONTROLLER_CHAINS, stdin) == CONTROLLER_CHAINS) {
        for (i = 0; i < CONTROLLER_CHAINS; i++) {
            positions[i] = (controller_real)row[i];
        }
        row[CONTROLLER_CHAINS] = controller_step(&state, positions, inputs);
        for (i = 0; i < CONTROLLER_CHAINS; i++) {
            row[i] = (double)inputs[i];
        }
        fwrite(row, sizeof row, 1, stdout);
        fflush(stdout);
    }
    return 0;
}
