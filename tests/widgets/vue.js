import ElementPlus, { ElMessage } from "element-plus";
import "element-plus/dist/index.css";
import { createApp } from "vue/dist/vue.esm-bundler.js";

createApp({
  data: () => ({ name: "", fruit: "", gift: false, express: false, command: "" }),
  methods: {
    run(command) {
      this.command = command;
      ElMessage.success("Archived");
    },
  },
  template: `
    <p>{{ [name, fruit, gift, express, command].join(" ") }}</p>
    <el-form style="width: 320px">
      <el-form-item label="Name"><el-input v-model="name" /></el-form-item>
      <el-form-item label="Fruit">
        <el-select v-model="fruit"><el-option value="Apple" /><el-option value="Pear" /></el-select>
      </el-form-item>
      <el-checkbox v-model="gift" label="Gift" />
      <el-form-item label="Express"><el-switch v-model="express" /></el-form-item>
    </el-form>
    <el-dropdown @command="run">
      <span>More</span>
      <template #dropdown>
        <el-dropdown-menu><el-dropdown-item command="archive">Archive</el-dropdown-item></el-dropdown-menu>
      </template>
    </el-dropdown>`,
})
  .use(ElementPlus)
  .mount("#app");
